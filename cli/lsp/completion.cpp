#include "cli/lsp/completion.hpp"

#include "cli/lsp/places.hpp"
#include "cli/lsp/words.hpp"
#include "compiler/policy/catalogue.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::lsp {
namespace {

using Names = std::vector<std::string>;

/// The part of a statement that stands before the cursor on its line. It is scanned by hand, since it is not
/// complete enough to parse. Each string is the token `"`.
struct Prefix {
  Names tokens;
  std::optional<std::size_t> open_string;
  bool in_comment = false;

  Prefix(const std::string& text, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end && !in_comment; ++at) {
      const char c = text[at];
      if (c == '"' || c == '\'') {
        if (text.find(c, at + 1) >= end) open_string = at + 1;
        at = std::min(text.find(c, at + 1), end);
        tokens.emplace_back("\"");
      } else if (in_word(c) && at > begin && in_word(text[at - 1])) {
        tokens.back() += c;
      } else if (c == ';' || c == '{' || c == '}') {
        tokens.clear();
      } else if (c != ' ' && c != '\t') {
        in_comment = c == '#';
        tokens.emplace_back(1, c);
      }
    }
    for (std::string& token : tokens) token = fold_case(token);
  }
};

Names declared(const Symbols& symbols, syntax::Kind kind) {
  std::set<std::string> names;
  for (const syntax::Statement& s : symbols.statements()) {
    if (s.kind == kind) names.insert(s.name.text);
  }
  return {names.begin(), names.end()};
}

/// The words that may follow the tokens `before`.
Names candidates(const Symbols& symbols, const Names& before) {
  const auto with = [](Names names, const Names& more) {
    names.insert(names.end(), more.begin(), more.end());
    return names;
  };
  Names keywords;
  for (const Gloss& gloss : glossary()) {
    if (gloss.starts_statement) keywords.emplace_back(gloss.word);
  }
  if (before.empty()) return keywords;
  const std::string& first = before.front();
  const std::string& last = before.back();
  const auto has = [&](const char* word) { return std::ranges::count(before, word) != 0; };
  Names items = with(declared(symbols, syntax::Kind::kSet), {"any", "none", "secrets"});
  if (first == "default") return before.size() == 1 ? Names{"mode"} : declared(symbols, syntax::Kind::kMode);
  if (first == "escalate" || (first == "when" && has("mode"))) return declared(symbols, syntax::Kind::kMode);
  if (first == "when" || first == "systems")
    return with(system_names(), last == "when" ? Names{"mode"} : Names{});
  if (first == "approval") return {"ask", "never"};
  if (first == "assert" && before.size() == 1) return {"allow", "deny"};
  if (first == "accept" && before.size() == 1) return acceptable_codes();
  if (first == "accept" && !has("for"))
    return last == "on" || last == "," ? target_names() : Names{"on", "for", "because"};
  if (first == "allow" || first == "deny" || first == "assert") {
    const std::size_t axes = first == "assert" ? 2 : 1;
    std::size_t at = axes;
    while (at + 1 < before.size() && before[at + 1] == ",") at += 2;
    if (at >= before.size()) return axis_names();
    if (at + 1 == before.size()) return items;
  }
  if (before.size() == 1 && (first == "secret" || first == "expose")) return with(items, {"env", "service"});
  if (last == "," || last == "[" || last == "=" || last == "except" || last == "for" || last == "env" ||
      last == "service")
    return items;
  if (first == "allow" || first == "deny" || first == "assert" || first == "secret") return {"except"};
  return first == "expose" || first == "accept" ? Names{"because"} : Names{};
}

}  // namespace

std::vector<Json> completions(const Symbols& symbols, std::size_t offset) {
  const Source& source = symbols.policy().source();
  const auto line = static_cast<std::size_t>(source.line_at(offset).data() - source.text().data());
  Span typed{&source, word_around(source, offset, in_word).begin, offset};
  Prefix prefix(source.text(), line, typed.begin);
  // Inside a list of several lines the statement began on an earlier line, so all that is known is that an
  // item comes next.
  const bool continued = std::ranges::any_of(symbols.statements(), [&](const syntax::Statement& s) {
    return s.span.source == &source && s.span.begin < line && offset < s.span.end;
  });
  if (continued && prefix.tokens.empty()) prefix.tokens = {"["};
  Names names = prefix.in_comment || prefix.open_string ? Names{} : candidates(symbols, prefix.tokens);
  if (prefix.open_string && (prefix.tokens.front() == "use" || prefix.tokens.front() == "ceiling")) {
    typed.begin = *prefix.open_string;
    for (const Module& module : standard_modules()) names.emplace_back(module.name);
  } else if (prefix.open_string && follows_dollar(typed)) {
    for (const auto& parameter : symbols.policy().parameters) names.push_back(parameter.first);
  }
  std::vector<Json> items;
  for (const std::string& name : names)
    items.push_back(Json::object(
        {{"label", name}, {"textEdit", Json::object({{"range", range_of(typed)}, {"newText", name}})}}));
  return items;
}

}  // namespace dshc::lsp
