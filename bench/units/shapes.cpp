#include "shared.h"

#include <algorithm>
#include <iostream>
#include <stdexcept>

namespace unit00000 {

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
  virtual std::string kind() const = 0;
};

class Circle : public Shape {
  double radius_;

public:
  explicit Circle(double radius) : radius_(radius) {}
  double area() const override { return 3.14159 * radius_ * radius_; }
  std::string kind() const override { return "circle"; }
};

class Square : public Shape {
  double side_;

public:
  explicit Square(double side) : side_(side) {}
  double area() const override { return side_ * side_; }
  std::string kind() const override { return "square"; }
};

std::shared_ptr<Shape> make_shape(const std::string &kind, double size) {
  if (kind == "circle")
    return std::make_shared<Circle>(size);
  if (kind == "square")
    return std::make_shared<Square>(size);
  throw std::invalid_argument("no " + kind);
}

struct Shapes : app::Task {
  Shapes() : Task("unit00000 shapes") {}
  void run(std::ostream &out) override;
};

void Shapes::run(std::ostream &out) {
  std::vector<std::shared_ptr<Shape>> shapes;
  for (const char *kind : {"square", "circle", "star"}) {
    try {
      shapes.push_back(make_shape(kind, shapes.size() + 2));
    } catch (const std::exception &error) {
      out << error.what() << ", ";
    }
  }
  auto smaller = [](const auto &a, const auto &b) { return a->area() < b->area(); };
  const Shape &largest = **std::max_element(shapes.begin(), shapes.end(), smaller);
  out << largest.kind() << ' ' << largest.area();
}

static app::Registration<Shapes> registration;

} // namespace unit00000
