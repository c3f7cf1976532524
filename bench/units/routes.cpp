#include "shared.h"

#include <iostream>
#include <queue>
#include <unordered_map>

namespace unit00000 {

struct Road {
  int to, length;
};

class Network {
public:
  void connect(const std::string &from, const std::string &to, int length);
  int distance(const std::string &from, const std::string &to);

private:
  int town(const std::string &name);
  std::unordered_map<std::string, int> towns_;
  std::vector<std::vector<Road>> roads_;
};

int Network::town(const std::string &name) {
  auto [entry, is_new] = towns_.emplace(name, roads_.size());
  if (is_new)
    roads_.emplace_back();
  return entry->second;
}

void Network::connect(const std::string &from, const std::string &to, int length) {
  int a = town(from), b = town(to);
  roads_[a].push_back({b, length});
  roads_[b].push_back({a, length});
}

int Network::distance(const std::string &from, const std::string &to) {
  int start = town(from), goal = town(to);
  std::vector<char> seen(roads_.size());
  std::priority_queue<std::pair<int, int>> nearest;
  for (nearest.emplace(0, start); !nearest.empty();) {
    auto [negated, here] = nearest.top();
    nearest.pop();
    if (here == goal)
      return -negated;
    if (!seen[here]++)
      for (Road road : roads_[here])
        nearest.emplace(negated - road.length, road.to);
  }
  return -1;
}

struct Routes : app::Task {
  Routes() : Task("unit00000 routes") {}
  void run(std::ostream &out) override;
};

void Routes::run(std::ostream &out) {
  Network network;
  for (int i = 0; i < 20; ++i)
    network.connect(std::to_string(i), std::to_string((i * 7 + 3) % 20), i + 1);
  out << network.distance("0", "11");
}

static app::Registration<Routes> registration;

} // namespace unit00000
