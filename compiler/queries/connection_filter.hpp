// Deciding connections at run time, where a name and the address behind it both count.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Every argument is a subject of endpoint_subject, for TCP. The policy's ceilings decide too.
class ConnectionFilter {
 public:
  explicit ConnectionFilter(const EffectivePolicy& effective);

  /// Whether some address would make a connection to `name` allowed. Looking a name up tells it to others.
  [[nodiscard]] bool could_admit(const std::string& name) const;
  /// A connection to `address`, asked for by `name` unless that is empty.
  [[nodiscard]] bool admits(const std::string& name, const std::string& address) const;
  /// Whether `name` is allowed whichever public address it has.
  [[nodiscard]] bool admits_any_public(const std::string& name) const;
  /// A connection from outside to the local `address`.
  [[nodiscard]] bool admits_incoming(const std::string& address) const;

 private:
  std::vector<EffectivePolicy> effective_policies_;
};

}  // namespace dshc
