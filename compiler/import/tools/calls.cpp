#include "compiler/import/tools/calls.hpp"

#include <re2/re2.h>

#include "grammar/support/text.hpp"

namespace dshc::import {

using permissions::call_of, permissions::kAnyText;

namespace {

/// Whether a key is about models, appearance or the like, going by its name.
bool is_harmless(const std::string& key) {
  static const RE2 kHarmless(
      R"((?i)^([$_/].*|t?ui|ide|version|editor|notice|desktop|privacy|history|share|username|instructions|prompt)"
      R"(|description|color|temperature|personality|language|attribution|cleanupPeriodDays|service_tier|memories)$)"
      R"(|^(fallback|small_|review_|advisor)?model(_(reasoning|context|verbosity|auto).*)?$|effort|theme|style|keybind|notif(ication|Enabled|Channel))"
      R"(|spinner|^show|^hide|verbos|thinking|^(preferred)?edit(or)?(Mode)?$|vim|voice|^includeCoAuthoredBy|auto_?(update|compact))"
      R"(|checkpoint|^useRipgrep|^previewFeatures|^teammateMode|^respectGitignore|^plansDirectory)");
  return RE2::PartialMatch(key, kHarmless);
}

void add_unmodelled(Draft& draft, const Node& table, const std::string& prefix, const RE2& modelled) {
  for (const Node& setting : table.children) {
    const std::string path = prefix + setting.key;
    // Deeper keys are the user's own names, such as those of variables.
    const bool has_known_name =
        prefix.empty() || prefix == "general." || prefix == "tools." || setting.key.starts_with("//");
    if (RE2::FullMatch(path, modelled) || (has_known_name && is_harmless(setting.key))) continue;
    if (setting.kind == Node::Kind::kMap) {
      add_unmodelled(draft, setting, path + '.', modelled);
      continue;
    }
    add_opaque_setting(draft, setting, sformat("{} = {}", path, setting.flattened()));
  }
}

}  // namespace

std::optional<WrittenCall> written_call(const std::string& text) {
  const std::size_t open = text.find('(');
  if (open == std::string::npos) return WrittenCall{text, std::nullopt};
  if (!text.ends_with(')')) return std::nullopt;
  return WrittenCall{text.substr(0, open), text.substr(open + 1, text.size() - open - 2)};
}

WrittenCall required_call(const Node& rule) {
  const auto call = written_call(rule.string());
  if (!call) rule.refuse("this rule does not end with its closing bracket", "end it with `)`");
  return *call;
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
  // The patterns match more than the glob does, so no path that they match is certain to match the rule.
  if (!is_exact) rule.test = [](std::string_view /*call*/) { return false; };
}

void add_escape(Draft& draft, std::string_view kind, const Node& setting, const std::string& description,
                Ruling ruling) {
  CallRule rule = strictest_wins(setting, ruling, {call_of(kind, permissions::literal_pattern(description))});
  rule.name = abbreviated(description);
  draft.escapes().push_back(std::move(rule));
}

void add_opaque_setting(Draft& draft, const Node& setting, const std::string& description) {
  add_escape(draft, permissions::kOpaqueEscape, setting, description);
  add_escape(draft, kRemovalEscape, setting, description, Ruling::kDeny);
}

void add_switch(Draft& draft, const Node& table, const char* key, std::string_view values, Ruling ruling) {
  const Node& setting = table[key];
  if (std::ranges::count(split(values, ' '), setting.text) != 0)
    add_escape(draft, "switch", setting, sformat("{} = {}", key, setting.text), ruling);
}

void add_other_settings(Draft& draft, const Node& top, const std::string& modelled) {
  add_unmodelled(draft, top, "", RE2(modelled));
}

void add_servers(Draft& draft, const Node& servers) {
  for (const Node& server : servers.children) {
    if (server.kind == Node::Kind::kMap && server["enabled"].text != "false")
      add_escape(draft, permissions::kServerEscape, server, sformat("{} {}", server.key, server.flattened()));
  }
}

}  // namespace dshc::import
