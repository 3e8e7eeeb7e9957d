#include "compiler/policy/literal_prefixes.hpp"

#include <algorithm>
#include <cctype>

namespace dshc {
namespace {

using Prefixes = std::vector<std::string>;

bool stands_for_itself(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_-:/ ").find(c) != std::string_view::npos;
}

class PrefixReader {
 public:
  explicit PrefixReader(std::string_view regex) : rest_(regex) {}

  /// Reads up to the `)` that ends this group.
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

  /// Known characters lengthen the openings, until something comes whose end is not known.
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

  /// None if they are not known.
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

  Prefixes bracket() {
    // A `]` in first place is a member.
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
  // Flags, quoted text and named classes change how the rest reads.
  for (const std::string_view unknown : {"(?", "\\Q", "[:"}) {
    if (regex.find(unknown) != std::string_view::npos) return {""};
  }
  return PrefixReader(regex).alternatives();
}

}  // namespace dshc
