// Evaluates the Scheme expressions of a Seatbelt profile into a flat list of rules.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "compiler/import/sbpl/filters.hpp"

namespace dshc::sbpl {

/// An `(allow ...)` or `(deny ...)` form.
struct Rule {
  Span span;
  bool allows;
  std::vector<const Operation*> operations{};
  /// The rule applies if any of these filters matches. A rule without filters always applies.
  std::vector<Filter> filters{};
  /// The rule's `(with ...)` forms.
  std::vector<Filter> modifiers{};
  /// Set if the rule may not be in force: the condition that decides, or the import that may bring it in.
  std::optional<Span> only_if{};

  /// Whether a program that this rule starts runs without the sandbox.
  [[nodiscard]] bool leaves_sandbox() const;
};

/// Escapes `text` for use in a regular expression, as `regex-quote` does.
std::string regex_quoted(std::string_view text);

/// Evaluates a profile strictly, taking the value of each `(param ...)` from `parameters`. Throws Invalid if
/// the profile is malformed, and also for any form, operation or filter that dshc does not know.
std::vector<Rule> read_profile(const Source& source, const std::map<std::string, std::string>& parameters);

/// What a hand-written profile needs from outside its text.
struct Launch {
  /// The value of `(param name)`, which stands at `span`, or nothing if even its being set is unknown.
  std::function<std::optional<std::string>(const std::string& name, const Span& span)> value_of;
  /// The file that `(import name)` at `span` names, or null if there is none.
  std::function<const Source*(const std::string& name, const Span& span)> open;
};

struct Profile {
  std::vector<Rule> rules;
  /// It has no `(version 1)`, so it is a part of a profile that a launcher puts together.
  bool is_fragment;
};

/// Like read_profile(), but lenient enough for profiles that people write. Unknown filters are kept, and an
/// unknown operation is tolerated if it belongs to a family that no axis governs.
Profile read_hand_written(const Source& source, const Launch& launch);

}  // namespace dshc::sbpl
