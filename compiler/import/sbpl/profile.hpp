// Evaluates the Scheme expressions of a Seatbelt profile into a flat list of rules.
#pragma once

#include <functional>
#include <map>

#include "compiler/import/sbpl/operations.hpp"
#include "compiler/import/sbpl/reader.hpp"

namespace dshc::sbpl {

/// A condition of a rule, such as `(subpath "/usr")` or `(require-not ...)`.
struct Filter {
  /// The filter's name, with aliases resolved: for example, `path` becomes `literal`.
  std::string name;
  Span span;
  /// The arguments that are strings, symbols or numbers, with string expressions evaluated.
  std::vector<std::string> arguments{};
  /// The nested filters of a `require-*` filter, or those that follow the argument `unix-socket`.
  std::vector<Filter> filters{};
};

/// An `(allow ...)` or `(deny ...)` form.
struct Rule {
  Span span;
  bool allows;
  std::vector<const Operation*> operations{};
  /// The rule applies if any of these filters matches. A rule without filters always applies.
  std::vector<Filter> filters{};
  /// The rule's `(with ...)` forms.
  std::vector<Filter> modifiers{};
};

/// Evaluates a profile strictly, taking the value of each `(param ...)` from `parameters`. Throws Invalid if
/// the profile is malformed, and also for any form, operation or filter that dshc does not know.
std::vector<Rule> read_profile(const Source& source, const std::map<std::string, std::string>& parameters);

/// Supplies the value of `(param name)`, which stands at `span`.
using ParameterValue = std::function<std::string(const std::string& name, const Span& span)>;
/// Like read_profile(), but lenient enough for profiles that people write. Every parameter is defined, with
/// the value that `value_of` gives. Unknown filters are kept, and an unknown operation is tolerated if it
/// belongs to a family that no axis governs. `imports` receives the place of each import of one of
/// Apple's base profiles.
std::vector<Rule> read_hand_written(const Source& source, const ParameterValue& value_of,
                                    std::vector<Span>& imports);

}  // namespace dshc::sbpl
