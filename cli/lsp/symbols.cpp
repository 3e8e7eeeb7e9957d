#include "cli/lsp/symbols.hpp"

#include "cli/lsp/places.hpp"
#include "cli/lsp/words.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc::lsp {
namespace {

using syntax::Statement;

void flatten(std::vector<Statement> statements, std::vector<Statement>& into) {
  for (Statement& statement : statements) {
    std::vector<Statement> body = std::move(statement.body);
    into.push_back(std::move(statement));
    flatten(std::move(body), into);
  }
}

}  // namespace

Symbols::Symbols(const Host& host, const Policy& policy)
    : host_(host), policy_(policy), sources_{&policy.source()} {
  for (const auto& used : policy.used_at) sources_.push_back(used.first);
  // std/secrets is in force without a `use`, so it is found through its first `secret value` instead.
  if (!policy.secret_values.empty()) sources_.push_back(policy.secret_values.front().span.source);
  for (const Source* source : sources_) {
    Diagnostics ignored;
    flatten(parse(*source, ignored), statements_);
  }
}

Symbols::Reference Symbols::reference_at(std::size_t offset) const {
  using Of = syntax::Kind;
  const auto holds = [&](const Span& span) {
    return span.source == &policy_.source() && span.begin <= offset && offset <= span.end;
  };
  if (const Span name = word_around(policy_.source(), offset, in_parameter); follows_dollar(name))
    return {Kind::kParameter, std::string(name.text()), name};
  for (const Statement& s : statements_) {
    if (!holds(s.span)) continue;
    if (s.value && holds(s.value->span))
      return {s.kind == Of::kUse || s.kind == Of::kCeiling ? Kind::kFile : Kind::kNone, s.value->text,
              s.value->span};
    if (s.reason && holds(s.reason->span)) return {};
    for (const auto* list : {&s.items, &s.excepts}) {
      for (const syntax::Item& item : *list) {
        if (holds(item.word.span) && item.kind == syntax::Item::Kind::kString) return {};
        if (holds(item.word.span) && item.kind == syntax::Item::Kind::kSet)
          return {Kind::kSet, item.word.text, item.word.span};
      }
    }
    for (const syntax::Word& word : s.words) {
      if (holds(word.span) && (s.kind == Of::kWhenMode || s.kind == Of::kEscalate))
        return {Kind::kMode, word.text, word.span};
    }
    const std::map<Of, Kind> named{{Of::kSet, Kind::kSet},          {Of::kParam, Kind::kParameter},
                                   {Of::kAccept, Kind::kCode},      {Of::kMode, Kind::kMode},
                                   {Of::kDefaultMode, Kind::kMode}, {Of::kEscalate, Kind::kMode}};
    if (holds(s.name.span) && named.contains(s.kind)) return {named.at(s.kind), s.name.text, s.name.span};
    const Span word = word_around(policy_.source(), offset, in_word);
    return {Kind::kWord, fold_case(word.text()), word};
  }
  return {};
}

std::vector<Span> Symbols::definitions(std::size_t offset) const {
  const Reference reference = reference_at(offset);
  const std::map<Kind, syntax::Kind> declaring{{Kind::kSet, syntax::Kind::kSet},
                                               {Kind::kMode, syntax::Kind::kMode},
                                               {Kind::kParameter, syntax::Kind::kParam}};
  std::vector<Span> spans;
  for (const Statement& s : statements_) {
    if (declaring.contains(reference.kind) && declaring.at(reference.kind) == s.kind &&
        s.name.text == reference.name)
      spans.push_back(s.span);
  }
  if (reference.kind != Kind::kFile) return spans;
  std::vector<const Source*> files = sources_;
  for (const Ceiling& ceiling : policy_.ceilings) files.push_back(&ceiling.policy->source());
  const std::string beside = path_beside(host_.os(), policy_.source().name(), reference.name);
  for (const Source* file : files) {
    if (file->standard() ? file->name() == reference.name : is_same_file(host_, beside, file->name()))
      return {{file, 0, 0}};
  }
  return spans;
}

Json Symbols::hover(std::size_t offset) const {
  const Reference reference = reference_at(offset);
  std::string text;
  for (const Span& span : definitions(offset)) {
    const std::string_view whole = span.source->text();
    const std::string shown = redacted(
        policy_,
        std::string(reference.kind == Kind::kFile ? whole.substr(0, 4000) : span.text().substr(0, 4000)));
    // Show the definition as an indented Markdown block. Unlike a fenced one, nothing in the text can end it.
    text += "    # " + printable(span.place()) + "\n";
    for (const std::string& line : split(shown, '\n')) text += "    " + printable(line) + "\n";
  }
  if (const auto code = reference.kind == Kind::kCode ? find_code(reference.name) : std::nullopt) {
    const CodeInfo& info = info_of(*code);
    text = sformat("**{}**: {}\n\n{}", info.name, info.summary, info.explanation);
  }
  for (const Gloss& gloss : glossary()) {
    if ((reference.kind == Kind::kWord || reference.kind == Kind::kParameter) && gloss.word == reference.name)
      text = gloss.text;
  }
  if (text.empty()) return {};
  return Json::object({{"contents", Json::object({{"kind", "markdown"}, {"value", text}})},
                       {"range", range_of(reference.span)}});
}

}  // namespace dshc::lsp
