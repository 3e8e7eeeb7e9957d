// The slow, obvious twin of the evaluator. It shares no code with dshc: it reads the text of a pattern
// with fnmatch(3), and applies the formulas of docs/language.md to one subject at a time.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

namespace twin {

using Words = std::vector<std::string>;

/// Whether an absolute pattern matches `path` or, with `beneath`, a directory above it.
bool matches(const std::string& pattern, const std::string& path, bool beneath = true,
             bool ignore_case = false);
/// Whether an endpoint item covers `host:port` or `udp://host:port`. IPv4 and names only.
bool covers_endpoint(const std::string& item, const std::string& subject);

struct Rule {
  bool allows;
  std::string axis;
  /// Absolute patterns, endpoints or names; "any" is the keyword.
  Words items;
  Words excepts{};
};

struct Policy {
  std::vector<Rule> rules;
  bool ignore_case = false;

  [[nodiscard]] bool allows(const std::string& axis, const std::string& subject) const;
  /// The rules as statements, with each of `roots` that starts an item replaced by its parameter.
  [[nodiscard]] std::string text(const std::map<std::string, std::string>& roots = {}) const;
};

/// Every canonical path of at most `length` characters from `letters`, shortest first.
Words short_paths(const std::string& letters, std::size_t length);

/// Seeded choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  const std::string& pick(const Words& words) { return words[below(words.size())]; }
  /// Between `least` and `most` of `parts`, joined.
  std::string text(const Words& parts, std::size_t least, std::size_t most) {
    std::string result;
    for (std::size_t count = least + below(most - least + 1); count > 0; --count) result += pick(parts);
    return result;
  }

  /// One to `depth` of `components` under one of `roots`.
  std::string pattern(const Words& roots, const Words& components, std::size_t depth);
  /// Rules of both effects on `axes`, with items and exceptions that `item` makes.
  template <typename Item>
  Policy policy(const Words& axes, std::size_t most_rules, Item item) {
    Policy result;
    for (std::size_t count = 1 + below(most_rules); count > 0; --count) {
      Rule& rule =
          result.rules.emplace_back(Rule{result.rules.empty() || below(5) < 3, pick(axes), {item()}});
      if (one_in(3)) rule.items.push_back(item());
      while (one_in(3)) rule.excepts.push_back(item());
    }
    return result;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace twin
