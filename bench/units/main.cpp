#include "shared.h"

#include <iostream>

app::Task::~Task() = default;

int main() {
  for (auto &task : app::tasks()) {
    std::cout << task->name() << ": ";
    task->run(std::cout);
    std::cout << '\n';
  }
}
