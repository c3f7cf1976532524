// What the units of the linking benchmark share, as those of one program do. Each copy of a unit has another number
// in place of the zeros of `unit00000`, so it has its own symbols and types.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace app {

class Task {
public:
  explicit Task(std::string name) : name_(std::move(name)) {}
  virtual ~Task();
  virtual void run(std::ostream &out) = 0;
  const std::string &name() const { return name_; }

private:
  std::string name_;
};

inline std::vector<std::unique_ptr<Task>> &tasks() {
  static std::vector<std::unique_ptr<Task>> all;
  return all;
}

template <class T> struct Registration {
  Registration() { tasks().push_back(std::make_unique<T>()); }
};

} // namespace app
