// Decides whether a policy allows one subject, and lists the rules that explain the decision.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// A term that bears on a decision, and the part that it plays.
struct Citation {
  enum class Role {
    /// The allow that grants the subject, or the deny that takes it away.
    kDecides,
    /// An allow that a deny overrules.
    kBeaten,
    /// A rule with an item that matches the subject, but with an exception that matches it too.
    kExcepted,
  };
  Role role;
  const Term* term;
  /// For kExcepted, the `except` or `expose` item responsible.
  Span exception{};
};

struct Decision {
  bool allowed = false;
  /// Sorted by role, so the deciding rules come first. If no citation has the role kDecides, then either no
  /// rule allows the subject or the mode does not confine the axis.
  std::vector<Citation> citations{};
};

Decision decide(const EffectivePolicy& effective, Axis axis, std::string_view subject);

/// The line that is printed when a file access is denied. A harness, which is the program that runs commands
/// in the sandbox, looks for this text to tell a denial from other failures.
std::string denial_marker(const Mode& mode);
/// Like denial_marker(), but for a denied network connection.
std::string connection_marker(const Mode& mode, std::string_view endpoint);

}  // namespace dshc
