#include "targets/seatbelt/size.hpp"

#include "grammar/support/text.hpp"
#include "targets/common/gaps.hpp"

namespace dshc::seatbelt {
namespace {

constexpr std::size_t kMostBytesInObject = 65535;

/// The distinct strings that the rules of one operation test.
struct Strings {
  std::set<std::string> names;
  /// Each regex is compiled separately, so they share no prefixes.
  std::set<std::string> regexes;

  void add(const Filter& string) {
    // A parameter's value is not known yet. Its name stands in for it, as a prefix that is shared too.
    (string.name.ends_with("regex") ? regexes : names).insert(string.parameter + string.text);
  }

  [[nodiscard]] std::size_t size() const {
    std::size_t bytes = compiled_size(names);
    for (const std::string& regex : regexes) bytes += regex.size();
    return bytes;
  }
};

}  // namespace

std::size_t compiled_size(const std::set<std::string>& strings) {
  std::size_t bytes = 0;
  std::size_t edges = 0;
  // The strings are sorted, so each branches off the path of the previous one in the radix tree. `nodes` has
  // the depth of each node on that path.
  std::string_view previous;
  std::vector<std::size_t> nodes{0};
  for (const std::string& string : strings) {
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(string, previous).in1 - string.begin());
    while (nodes.back() > shared) nodes.pop_back();
    if (nodes.back() < shared) {
      // The point is inside an edge, which is split in two.
      nodes.push_back(shared);
      ++edges;
    }
    nodes.push_back(string.size());
    ++edges;
    bytes += string.size() - shared;
    previous = string;
  }
  return bytes + edges * 19 / 4;
}

void require_compilable(const Profile& plain, const Policy& policy) {
  std::map<std::string, Strings> by_operation;
  for (const Section& section : plain.sections) {
    for (const Allow& rule : section.rules) {
      if (!rule.filter) continue;
      for (const std::string& operation : split(rule.operations, ' ')) {
        Strings& strings = by_operation[operation];
        rule.filter->for_each_string([&](const Filter& string, bool /*excluding*/) { strings.add(string); });
      }
    }
  }
  for (const auto& [operation, strings] : by_operation) {
    if (strings.size() <= kMostBytesInObject) continue;
    throw Refusal(
        {Code::kTargetLimit, policy.start(),
         sformat("the rules for `{}` would compile to about {} bytes, and Apple's compiler takes {}",
                 operation, strings.size(), kMostBytesInObject),
         "replace lists of files with their directory or a pattern"});
  }
}

}  // namespace dshc::seatbelt
