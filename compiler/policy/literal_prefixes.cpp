#include "compiler/policy/literal_prefixes.hpp"

#include <algorithm>
#include <cctype>

namespace dshc {
namespace {

using Prefixes = std::vector<std::string>;

/// Whether `c` is known to be a literal character in a regular expression. The list is deliberately
/// incomplete: any other character just ends the prefix.
bool stands_for_itself(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_-:/ ").find(c) != std::string_view::npos;
}

/// A recursive-descent parser for the part of RE2's syntax that is needed to find literal prefixes.
class PrefixReader {
 public:
  explicit PrefixReader(std::string_view regex) : rest_(regex) {}

  /// Reads `|`-separated branches up to the `)` that ends the current group, or to the end of the expression,
  /// and returns the prefixes of all the branches.
  Prefixes alternatives() {
    Prefixes all;
    do {
      const Prefixes more = branch();
      all.insert(all.end(), more.begin(), more.end());
    } while (take("|"));
    return all;
  }

 private:
  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  /// Reads one branch of an alternation and returns its prefixes. Each atom extends the prefixes, until an
  /// atom is not literal, has a repetition operator, or would make too many prefixes. They also stop growing
  /// after a group, because the group's prefixes may not cover all that the group matches.
  Prefixes branch() {
    constexpr std::size_t kMost = 64;
    Prefixes prefixes{""};
    for (bool growing = true; !rest_.empty() && rest_[0] != '|' && rest_[0] != ')';) {
      const bool group = rest_[0] == '(';
      const Prefixes next = atom();
      growing &= !next.empty() && next.size() * prefixes.size() <= kMost &&
                 rest_.substr(0, 1).find_first_of("*+?{") != 0;
      if (!growing) continue;
      Prefixes longer;
      for (const std::string& start : prefixes) {
        for (const std::string& end : next) longer.push_back(start + end);
      }
      prefixes = std::move(longer);
      growing = !group;
    }
    return prefixes;
  }

  /// Reads one character, escape, character class or group, and returns its prefixes. Returns an empty list
  /// if they are not known.
  Prefixes atom() {
    if (take("\\b")) return {""};
    if (take("(")) {
      Prefixes inner = alternatives();
      take(")");
      return inner;
    }
    if (take("[")) return bracket();
    const bool escaped = take("\\");
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return !escaped && stands_for_itself(c) ? Prefixes{{c}} : Prefixes{};
  }

  /// Reads a character class after its `[`, and returns one prefix for each member. Returns an empty list
  /// unless the class is a plain list of literal characters.
  Prefixes bracket() {
    // A `]` directly after `[` or `[^` is a member of the class, and does not close it.
    std::size_t end = rest_.starts_with('^') ? 1 : 0;
    for (const std::size_t first = end; end == first || rest_[end] != ']';)
      end += rest_[end] == '\\' ? 2U : 1U;
    const std::string_view members = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    Prefixes each;
    for (const char c : members) {
      if (c == '-' || !stands_for_itself(c)) return {};
      each.emplace_back(1, c);
    }
    return each;
  }

  std::string_view rest_;
};

}  // namespace

std::vector<std::string> literal_prefixes(std::string_view regex) {
  // Give up on flags, quoted text and named classes. They change how the rest of the expression is parsed,
  // and PrefixReader does not support them.
  for (const std::string_view unknown : {"(?", "\\Q", "[:"}) {
    if (regex.find(unknown) != std::string_view::npos) return {""};
  }
  return PrefixReader(regex).alternatives();
}

}  // namespace dshc
