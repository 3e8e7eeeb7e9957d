#include "compiler/queries/connection_filter.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc {
namespace {

/// Loopback, link-local and private addresses. Whoever owns an allowed name could point it at one of these to
/// reach the user's own machine or network, so an allow of a name does not cover them.
const Set& private_addresses() {
  static const Set all = [] {
    std::vector<Set> blocks;
    for (const char* block :
         {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
          "192.168.0.0/16", "[::]/96", "[64:ff9b:1::]/48", "[fc00::]/7", "[fe80::]/10", "[fec0::]/10"}) {
      blocks.push_back(parse_endpoint(block));
    }
    return Set::of(blocks);
  }();
  return all;
}

/// Whether a deny of `connect` covers `subject`. An empty subject stands for an absent name, and
/// is not denied.
bool is_denied(const EffectivePolicy& effective, const std::string& subject) {
  return !subject.empty() && effective.denying(Axis::kConnect, subject) != nullptr;
}

}  // namespace

bool is_private_address(const std::string& address) {
  return private_addresses().contains(address) || private_addresses().contains(nat64_destination(address));
}

ConnectionFilter::ConnectionFilter(const EffectivePolicy& effective) : effective_policies_{effective} {
  for (const Ceiling& ceiling : effective.policy().ceilings)
    effective_policies_.push_back(effective.limit_of(ceiling));
  std::erase_if(effective_policies_, [](const EffectivePolicy& each) { return each.mode().unconfined; });
  typical_ports_.insert(1);
  for (const EffectivePolicy& each : effective_policies_) {
    each.allowed(Axis::kConnect).for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
      const PortRange ports = ports_of(pattern);
      typical_ports_.insert({ports.first, std::min(ports.last + 1, PortRange{}.last)});
    });
  }
}

bool ConnectionFilter::could_admit_host(const std::string& host) const {
  return std::ranges::any_of(typical_ports_, [&](unsigned port) {
    return could_admit(endpoint_subject(host + ":" + std::to_string(port)));
  });
}

bool ConnectionFilter::could_admit(const std::string& name) const {
  return std::ranges::all_of(effective_policies_, [&](const EffectivePolicy& effective) {
    if (is_denied(effective, name)) return false;
    const Set addresses = every_address(name) - effective.denied(Axis::kConnect);
    for (const Term* term : effective.allows(Axis::kConnect).matching(name)) {
      if (term->set.contains(name) && !is_subset(addresses, term->except | private_addresses())) return true;
    }
    return std::ranges::any_of(
        effective.allows(Axis::kConnect).overlapping(addresses),
        [&](const Term* term) { return !term->except.contains(name) && overlap(term->set, addresses); });
  });
}

bool ConnectionFilter::admits(const std::string& name, const std::string& address) const {
  // A NAT64 address reaches the IPv4 address embedded in it, so restrictions on that address apply too.
  const std::string translated = nat64_destination(address);
  const bool is_public = !is_private_address(address);
  return std::ranges::all_of(effective_policies_, [&](const EffectivePolicy& effective) {
    const auto not_excepted = [&](const Term* term) {
      return !term->except.contains(address) && !term->except.contains(translated) &&
             (name.empty() || !term->except.contains(name));
    };
    const Terms& allows = effective.allows(Axis::kConnect);
    return !is_denied(effective, name) && !is_denied(effective, address) &&
           !is_denied(effective, translated) &&
           (std::ranges::any_of(allows.matching(address), not_excepted) ||
            (is_public && !name.empty() && std::ranges::any_of(allows.matching(name), not_excepted)));
  });
}

bool ConnectionFilter::admits_any_public(const std::string& name) const {
  const Set addresses = every_address(name);
  return std::ranges::all_of(effective_policies_, [&](const EffectivePolicy& effective) {
    const auto not_excepted = [&](const Term* term) {
      return !term->except.contains(name) && !overlap(term->except, addresses);
    };
    return !is_denied(effective, name) && !overlap(effective.denied(Axis::kConnect), addresses) &&
           std::ranges::any_of(effective.allows(Axis::kConnect).matching(name), not_excepted);
  });
}

bool ConnectionFilter::admits_incoming(const std::string& address) const {
  return std::ranges::all_of(effective_policies_, [&](const EffectivePolicy& effective) {
    return effective.allowed(Axis::kListen).contains(address);
  });
}

}  // namespace dshc
