#include "compiler/import/tools/calls.hpp"

#include "grammar/support/text.hpp"

namespace dshc::import {

using permissions::call_of, permissions::kAnyText;

std::optional<WrittenCall> written_call(const std::string& text) {
  const std::size_t open = text.find('(');
  if (open == std::string::npos) return WrittenCall{text, std::nullopt};
  if (!text.ends_with(')')) return std::nullopt;
  return WrittenCall{text.substr(0, open), text.substr(open + 1, text.size() - open - 2)};
}

CallRule strictest_wins(const Node& rule, Ruling ruling, std::vector<std::string> patterns) {
  return {rule.span, abbreviated(rule.text), ruling, static_cast<std::size_t>(ruling), std::move(patterns)};
}

std::vector<std::string> command_patterns(std::string_view tool, const std::string& pattern) {
  if (!pattern.ends_with(std::string{' ', kAnyText})) return {call_of(tool, pattern)};
  return {call_of(tool, pattern.substr(0, pattern.size() - 2)), call_of(tool, pattern)};
}

void add_path_patterns(CallRule& rule, std::string_view tool, const std::string& glob) {
  constexpr std::size_t kMostAlternatives = 16;
  const std::string text = permissions::literal_pattern(glob.ends_with('/') ? glob + "**" : glob);
  std::vector<std::string> patterns{call_of(tool, "")};
  bool is_exact = true;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    std::string next(1, text[at] == '*'   ? permissions::kAnyName
                        : text[at] == '?' ? permissions::kAnyCharacter
                                          : text[at]);
    if (rest.starts_with("**/") && patterns.size() < kMostAlternatives) {
      for (const std::string& shallow : std::vector(patterns)) patterns.push_back(shallow + kAnyText + '/');
      at += 2;
      continue;
    }
    if (rest.starts_with("**") || (rest.starts_with('[') && rest.find(']') != std::string_view::npos)) {
      is_exact &= rest == "**";
      at += rest.starts_with("**/") ? 2 : rest.starts_with('*') ? 1 : rest.find(']');
      next = kAnyText;
    }
    for (std::string& pattern : patterns) pattern += next;
  }
  for (const std::string& pattern : patterns) {
    rule.patterns.push_back(pattern);
    if (!pattern.ends_with(kAnyText)) rule.patterns.push_back(pattern + '/' + kAnyText);
  }
  // No path is known to match a pattern that is too wide.
  if (!is_exact) rule.test = [](std::string_view /*call*/) { return false; };
}

CallRule escape(std::string_view kind, const Node& setting, const std::string& description, Ruling ruling) {
  CallRule rule = strictest_wins(setting, ruling, {call_of(kind, permissions::literal_pattern(description))});
  rule.name = abbreviated(description);
  return rule;
}

void add_servers(CallRuleList& escapes, const Node& servers) {
  for (const Node& server : servers.children) {
    if (server.kind != Node::Kind::kMap) continue;
    std::vector<std::string> words{server.key};
    for (const char* key : {"command", "args", "url", "httpUrl"}) {
      if (!server[key].is_null()) words.push_back(server[key].flattened());
    }
    if (server["trust"].text == "true") words.emplace_back("(trusted)");
    if (server["enabled"].text != "false") escapes.push_back(escape("server", server, join(words, " ")));
  }
}

}  // namespace dshc::import
