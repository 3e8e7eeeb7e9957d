// Why one subject is allowed or denied.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

struct Citation {
  enum class Role {
    /// The allow that grants the subject, or the deny that takes it away.
    kDecides,
    /// An allow that a deny overrules.
    kBeaten,
    /// A rule that names the subject, but excepts it.
    kExcepted,
  };
  Role role;
  const Term* term;
  /// For kExcepted, the `except` or `expose` item responsible.
  Span exception{};
};

struct Decision {
  bool allowed = false;
  /// The deciding rules come first. If none does, nothing allows the subject, or the mode is unconfined.
  std::vector<Citation> citations{};
};

Decision decide(const EffectivePolicy& effective, Axis axis, std::string_view subject);

/// The line by which a harness recognises a file denial.
std::string denial_marker(const Mode& mode);
std::string connection_marker(const Mode& mode, std::string_view endpoint);

}  // namespace dshc
