// The state and helpers that the stages of resolution share. This header is private to compiler/resolve/.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/resolve/units.hpp"

namespace dshc {

/// The state of resolving the parsed files in `units` into `policy`.
struct Resolver {
  const Units& units;
  Policy& policy;
  Diagnostics& diagnostics;
  /// Each parameter's default as written. A default is parsed only when the parameter is used, because the
  /// use decides whether it is read as a path or as text.
  std::map<std::string, syntax::Word> defaults{};

  /// Adds an error, unless one with the same code and span is there already, as happens when a faulty set is
  /// used twice. Throws ResolutionAborted once there are too many errors.
  void report(Diagnostic error);
  /// Reports that `word` names no `what` (such as "mode"), and suggests the closest of the `known` names.
  void report_unknown(Code code, std::string_view what, const syntax::Word& word,
                      const std::vector<std::string>& known);
  /// Reports an error at `span` with a note that points at `other`, the statement that it conflicts with.
  void report_clash(Code code, std::string message, const Span& span, const Span& other, std::string help);

  /// These two look up the names of systems and of a mode, and report any word that is not such a name.
  Systems systems(const std::vector<syntax::Word>& words);
  std::optional<std::size_t> mode(const syntax::Word& word);

  /// Chooses among statements that each give a value to the same setting, which messages call `what`. A file
  /// overrides the files that it uses. Returns the first statement that is not overridden, or null if there
  /// are no statements, and reports a conflict if another such statement gives a different value.
  const syntax::Statement* decide(const std::vector<const syntax::Statement*>& statements,
                                  std::string_view what);
};

/// The first stage: resolves systems, modes, escalations and parameters.
void resolve_declarations(Resolver& resolver);
/// The second stage: resolves blocks and the statements that may stand in them, such as rules and sets.
void resolve_rules(Resolver& resolver);

}  // namespace dshc
