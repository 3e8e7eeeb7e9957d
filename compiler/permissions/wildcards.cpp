#include "compiler/permissions/wildcards.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "compiler/sets/budget.hpp"

namespace dshc::permissions {
namespace {

bool repeats(char c) { return c == kAnyText || c == kAnyName; }

/// Whether `own` matches all that `other` does. Each is a character or a wildcard.
bool takes(char own, char other) {
  if (own == kAnyName) return other != '/' && other != kAnyText && other != kAnyCharacter;
  return own == other || own == kAnyText || (own == kAnyCharacter && !repeats(other));
}

/// The one character, or kAnyCharacter, that both `a` and `b` match; or 0 if there is none.
char common_character(char a, char b) {
  if (is_wildcard(a) && is_wildcard(b)) return kAnyCharacter;
  return takes(a, b) ? b : takes(b, a) ? a : '\0';
}

/// The length of the literal text with which both start.
std::size_t shared_start(std::string_view a, std::string_view b) {
  std::size_t at = 0;
  while (at < a.size() && at < b.size() && a[at] == b[at] && !is_wildcard(a[at])) ++at;
  return at;
}

}  // namespace

std::string_view literal_start(std::string_view pattern) {
  return {pattern.begin(), std::ranges::find_if(pattern, is_wildcard)};
}

std::string literal_pattern(std::string_view text) {
  std::string pattern(text);
  std::ranges::replace_if(
      pattern, [](char c) { return is_wildcard(c) || c == kArgument || c == '\0'; }, '\x7F');
  return pattern;
}

std::string star_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : literal_pattern(text)) {
    if (c != '*' || !pattern.ends_with(kAnyText)) pattern += c == '*' ? kAnyText : c;
  }
  return pattern;
}

std::string example_of(std::string_view pattern) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool starts_word = text.empty() || text.back() == kArgument ||
                             std::string_view(" /=.-_").find(text.back()) != std::string_view::npos;
    const bool needs_text =
        pattern[at] == kAnyCharacter || (starts_word && !pattern.substr(at + 1).starts_with(".env"));
    if (!is_wildcard(pattern[at]) || needs_text) text += is_wildcard(pattern[at]) ? 'x' : pattern[at];
  }
  return text;
}

bool covers(std::string_view pattern, std::string_view text) {
  const std::size_t start = shared_start(pattern, text);
  pattern.remove_prefix(start);
  text.remove_prefix(start);
  spend(20 + start);
  if (pattern.empty() || !is_wildcard(pattern.front())) return pattern.empty() && text.empty();
  if (pattern.size() == 1 && pattern.front() == kAnyText) return true;

  // Reject quickly if the text lacks the first literal part of the pattern, as most texts do.
  const std::string_view word =
      literal_start({std::ranges::find_if_not(pattern, is_wildcard), pattern.end()});
  spend(text.size());
  if (text.find(word) == std::string_view::npos) return false;

  // reached[i] says whether the first i characters of the pattern match the text so far.
  spend(3 * (pattern.size() + 1) * (text.size() + 1));
  std::vector<char> reached(pattern.size() + 1);
  reached[0] = 1;
  for (std::size_t i = 0; i < pattern.size() && repeats(pattern[i]); ++i) reached[i + 1] = 1;
  for (const char c : text) {
    char before = std::exchange(reached[0], 0);
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const bool now = repeats(pattern[i]) ? reached[i] != 0 || (reached[i + 1] != 0 && takes(pattern[i], c))
                                           : before != 0 && takes(pattern[i], c);
      before = std::exchange(reached[i + 1], now ? 1 : 0);
    }
  }
  return reached.back() != 0;
}

std::vector<std::string> intersection(std::string_view a, std::string_view b) {
  const std::size_t start = shared_start(a, b);
  spend(10 + start);
  if (start < a.size() && start < b.size() && !is_wildcard(a[start]) && !is_wildcard(b[start])) return {};

  // Walk both patterns at once. A state is the place in each, and the pattern of what has been passed.
  using State = std::tuple<std::size_t, std::size_t, std::string>;
  std::set<State> seen;
  std::vector<State> pending{{start, start, std::string(a.substr(0, start))}};
  std::set<std::string> found;
  while (!pending.empty()) {
    auto [i, j, passed] = std::move(pending.back());
    pending.pop_back();
    spend(4 * (sizeof(State) + 64 + passed.size()));
    if (!seen.emplace(i, j, passed).second) continue;
    const char x = i < a.size() ? a[i] : '\0';
    const char y = j < b.size() ? b[j] : '\0';
    if (x == '\0' && y == '\0') found.insert(passed);
    if (repeats(x) && repeats(y)) {
      const char both = x == y ? x : kAnyName;
      if (!passed.ends_with(both)) passed += both;
    } else if (const char c = x == '\0' || y == '\0' ? '\0' : common_character(x, y); c != '\0') {
      pending.emplace_back(repeats(x) ? i : i + 1, repeats(y) ? j : j + 1, passed + c);
    }
    if (repeats(x)) pending.emplace_back(i + 1, j, passed);
    if (repeats(y)) pending.emplace_back(i, j + 1, passed);
  }
  return {found.begin(), found.end()};
}

}  // namespace dshc::permissions
