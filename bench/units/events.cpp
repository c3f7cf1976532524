#include "shared.h"

#include <functional>
#include <iostream>
#include <list>
#include <map>

namespace unit00000 {

enum class Level { Note, Warning, Error };

struct Event {
  Level level;
  std::string topic;
};

class Bus {
public:
  void subscribe(Level least, std::function<void(const Event &)> handler);
  void publish(const Event &event);

private:
  std::list<std::pair<Level, std::function<void(const Event &)>>> handlers_;
};

int published;
static const std::vector<std::string> topics = {"disk", "net", "disk", "clock"};

void Bus::subscribe(Level least, std::function<void(const Event &)> handler) {
  handlers_.emplace_back(least, std::move(handler));
}

void Bus::publish(const Event &event) {
  ++published;
  for (auto &[least, handler] : handlers_)
    if (event.level >= least)
      handler(event);
}

struct Events : app::Task {
  Events() : Task("unit00000 events") {}
  void run(std::ostream &out) override;
};

void Events::run(std::ostream &out) {
  Bus bus;
  std::map<std::string, int> counts;
  bus.subscribe(Level::Note, [&](const Event &event) { ++counts[event.topic]; });
  bus.subscribe(Level::Error, [&](const Event &event) { out << event.topic << " failed, "; });
  for (const std::string &topic : topics)
    bus.publish({Level(published % 3), topic});
  out << counts["disk"] << " of " << published;
}

static app::Registration<Events> registration;

} // namespace unit00000
