#include "compiler/resolve/resolver.hpp"

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

using syntax::Statement;

/// The value that a statement gives to its setting, in a form that ignores the order and case
/// of listed words.
std::set<std::string> value_of(const Statement& statement) {
  if (statement.value) return {statement.value->text};
  std::set<std::string> words{statement.name.text};
  for (const syntax::Word& word : statement.words) words.insert(fold_case(word.text));
  return words;
}

}  // namespace

void Resolver::report(Diagnostic error) {
  const auto same = [&](const Diagnostic& other) {
    return other.span == error.span && other.code == error.code;
  };
  if (std::ranges::any_of(diagnostics, same)) return;
  if (diagnostics.size() < limits::kErrors) return diagnostics.push_back(std::move(error));
  diagnostics.push_back({Code::kLimitExceeded, error.span,
                         sformat("more than {} errors; the rest of the policy was not read", limits::kErrors),
                         "mend the errors above first"});
  throw ResolutionAborted{};
}

void Resolver::report_unknown(Code code, std::string_view what, const syntax::Word& word,
                              const std::vector<std::string>& known) {
  Diagnostic error{code, word.span, sformat("unknown {} `{}`", what, abbreviated(word.text)),
                   suggestion(word.text, known)};
  if (const auto similar = closest(word.text, known)) error.fix = Fix{word.span, *similar};
  report(std::move(error));
}

void Resolver::report_clash(Code code, std::string message, const Span& span, const Span& other,
                            std::string help) {
  Diagnostic error{code, span, std::move(message), std::move(help)};
  error.related.push_back({other, "the other one is here"});
  report(std::move(error));
}

Systems Resolver::systems(const std::vector<syntax::Word>& words) {
  Systems result;
  for (const syntax::Word& word : words) {
    const auto os = find_system(word.text);
    if (os) result |= only(*os);
    if (!os && policy.find_mode(word.text)) {
      report({Code::kUnknownWord, word.span, sformat("`{}` is a mode, not a system", word.text),
              sformat("write `when mode {}`", word.text)});
    }
    if (!os) report_unknown(Code::kUnknownWord, "system", word, system_names());
  }
  return result;
}

std::optional<std::size_t> Resolver::mode(const syntax::Word& word) {
  const auto found = policy.find_mode(word.text);
  if (!found) report_unknown(Code::kUnknownMode, "mode", word, policy.mode_names());
  return found;
}

const Statement* Resolver::decide(const std::vector<const Statement*>& statements, std::string_view what) {
  std::map<const Source*, Span> files;
  for (const Statement* statement : statements) files.emplace(statement->span.source, statement->span);
  const Statement* winner = nullptr;
  for (const Statement* statement : statements) {
    const auto overrides = [&](const auto& file) { return units.overrides(file.second, statement->span); };
    if (std::ranges::any_of(files, overrides)) continue;
    if (winner == nullptr) winner = statement;
    if (value_of(*winner) == value_of(*statement)) continue;
    report_clash(Code::kConflict, sformat("two statements disagree about {}", what), statement->span,
                 winner->span,
                 winner->span.source == statement->span.source ? "keep one of them"
                                                               : "settle it in the file that uses both");
  }
  return winner;
}

}  // namespace dshc
