#include "shared.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>

namespace unit00000 {

struct Entry {
  std::string word;
  int count;
};

class Index {
public:
  void add(const std::string &text);
  std::vector<Entry> frequent(int least) const;

private:
  std::map<std::string, int> counts_;
};

static std::string lowered(std::string word) {
  std::transform(word.begin(), word.end(), word.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  return word;
}

void Index::add(const std::string &text) {
  std::istringstream in(text);
  for (std::string word; in >> word;)
    ++counts_[lowered(word)];
}

std::vector<Entry> Index::frequent(int least) const {
  std::vector<Entry> entries;
  for (const auto &[word, count] : counts_)
    if (count >= least)
      entries.push_back({word, count});
  return entries;
}

struct Words : app::Task {
  Words() : Task("unit00000 words") {}
  void run(std::ostream &out) override;
};

void Words::run(std::ostream &out) {
  Index index;
  index.add("The quick fox and the slow dog and THE cat");
  for (const Entry &entry : index.frequent(2))
    out << entry.word << '=' << entry.count << ' ';
}

static app::Registration<Words> registration;

} // namespace unit00000
