// Decides network connections at run time, when both a host's name and the address that it resolves to are
// known, and the rules on either can affect the result.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Whether a subject is a loopback, link-local or private address, which no allow of a name opens.
bool is_private_address(const std::string& address);

/// A connection is admitted only if the policy and all its ceilings allow it. Every `name` and `address` is a
/// TCP subject, port included, in the form that endpoint_subject() returns.
class ConnectionFilter {
 public:
  explicit ConnectionFilter(const EffectivePolicy& effective);

  /// Whether a connection to `name` would be admitted for at least one address. Ask this before resolving the
  /// name, because a DNS query discloses the name to others.
  [[nodiscard]] bool could_admit(const std::string& name) const;
  /// The same for a `host`, which is a valid name without a port, on at least one port.
  [[nodiscard]] bool could_admit_host(const std::string& host) const;
  /// Whether to admit a connection to `address`. `name` is the name that resolved to it, or empty if the
  /// program gave the address directly. No deny may cover either. An allow of the name is enough only for a
  /// public address; a private address must be allowed itself.
  [[nodiscard]] bool admits(const std::string& name, const std::string& address) const;
  /// Whether `name` is allowed whichever public address it has.
  [[nodiscard]] bool admits_any_public(const std::string& name) const;
  /// Whether to admit an incoming connection to the local `address`.
  [[nodiscard]] bool admits_incoming(const std::string& address) const;

 private:
  /// The effective policies of the policy and its ceilings, without those that are unconfined.
  std::vector<EffectivePolicy> effective_policies_;
  /// The first port of each run of ports that all the rules treat alike.
  std::set<unsigned> typical_ports_;
};

}  // namespace dshc
