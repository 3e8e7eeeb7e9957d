#include "compiler/queries/connection_filter.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc {
namespace {

/// What a name's owner could point it at to reach the user's own machine or network.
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

bool takes_away(const Meaning& meaning, const std::string& subject) {
  return !subject.empty() && meaning.denying(Axis::kConnect, subject) != nullptr;
}

}  // namespace

Gate::Gate(const Meaning& meaning) : meanings_{meaning} {
  for (const Ceiling& ceiling : meaning.policy().ceilings) {
    meanings_.emplace_back(
        std::make_shared<const World>(*ceiling.policy, meaning.os(), meaning.world().values()),
        ceiling.policy->mode_or_default(meaning.mode().name));
  }
  std::erase_if(meanings_, [](const Meaning& each) { return each.mode().unconfined; });
}

bool Gate::could_admit(const std::string& name) const {
  return std::ranges::all_of(meanings_, [&](const Meaning& meaning) {
    if (takes_away(meaning, name)) return false;
    const Set addresses = every_address(name) - meaning.denied(Axis::kConnect);
    for (const Term* term : meaning.allows(Axis::kConnect).matching(name)) {
      if (term->set.contains(name) && !is_subset(addresses, term->except | private_addresses())) return true;
    }
    return std::ranges::any_of(meaning.allows(Axis::kConnect).near(addresses), [&](const Term* term) {
      return !term->except.contains(name) && overlap(term->set, addresses);
    });
  });
}

bool Gate::admits(const std::string& name, const std::string& address) const {
  const std::string translated = behind_translator(address);
  const bool is_public = !private_addresses().contains(address) && !private_addresses().contains(translated);
  return std::ranges::all_of(meanings_, [&](const Meaning& meaning) {
    const auto stands = [&](const Term* term) {
      return !term->except.contains(address) && !term->except.contains(translated) &&
             (name.empty() || !term->except.contains(name));
    };
    const Terms& allows = meaning.allows(Axis::kConnect);
    return !takes_away(meaning, name) && !takes_away(meaning, address) && !takes_away(meaning, translated) &&
           (std::ranges::any_of(allows.matching(address), stands) ||
            (is_public && !name.empty() && std::ranges::any_of(allows.matching(name), stands)));
  });
}

bool Gate::admits_any_public(const std::string& name) const {
  const Set addresses = every_address(name);
  return std::ranges::all_of(meanings_, [&](const Meaning& meaning) {
    const auto stands = [&](const Term* term) {
      return !term->except.contains(name) && !overlap(term->except, addresses);
    };
    return !takes_away(meaning, name) && !overlap(meaning.denied(Axis::kConnect), addresses) &&
           std::ranges::any_of(meaning.allows(Axis::kConnect).matching(name), stands);
  });
}

bool Gate::admits_incoming(const std::string& address) const {
  return std::ranges::all_of(
      meanings_, [&](const Meaning& meaning) { return meaning.allowed(Axis::kListen).contains(address); });
}

}  // namespace dshc
