// What the stages of resolution share. Only this folder includes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/resolve/units.hpp"

namespace dshc {

struct Resolver {
  const Units& units;
  Policy& policy;
  Diagnostics& diagnostics;
  /// Each parameter's default as written, read once it is known how the parameter is used.
  std::map<std::string, syntax::Word> defaults{};

  /// Drops an error that repeats an earlier one, as those of a set's members would.
  void report(Diagnostic error);
  void report_unknown(Code code, std::string_view what, const syntax::Word& word,
                      const std::vector<std::string>& known);
  void report_clash(Code code, std::string message, const Span& span, const Span& other, std::string help);

  /// These report a word that names nothing.
  Systems systems(const std::vector<syntax::Word>& words);
  std::optional<std::size_t> mode(const syntax::Word& word);

  /// Of statements that each give one thing a value, the one that no other overrides. Reports those that
  /// disagree.
  const syntax::Statement* decide(const std::vector<const syntax::Statement*>& statements,
                                  std::string_view what);
};

/// Systems, modes, escalations and parameters.
void resolve_declarations(Resolver& resolver);
/// Everything that takes items or stands in a block.
void resolve_rules(Resolver& resolver);

}  // namespace dshc
