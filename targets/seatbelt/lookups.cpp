// Writes the section of a Seatbelt profile that lets a program look names up and check certificates. macOS
// does both in daemons, without which an open port is of no use.
//
// Each daemon talks to any host on its client's behalf, and so is a way out for data. The daemons are
// therefore granted unasked only if a port is open to every host, which is such a way already.
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/seatbelt/ruled_out.hpp"
#include "targets/seatbelt/sections.hpp"

namespace dshc::seatbelt {
namespace {

constexpr const char* kResolverSocket = "/private/var/run/mDNSResponder";
constexpr const char* kTrustService = "com.apple.trustd.agent";
/// With the socket, these are what `std/dns` and `std/tls` allow.
constexpr std::array kLookupServices{"com.apple.SystemConfiguration.configd",
                                     "com.apple.SystemConfiguration.DNSConfiguration",
                                     "com.apple.dnssd.service",
                                     "com.apple.networkd",
                                     "com.apple.trustd",
                                     kTrustService,
                                     "com.apple.ocspd"};

/// Records `withheld-service` on each rule that reaches another machine.
void add_withheld(const EffectivePolicy& effective, const std::string& message, Gaps& gaps) {
  for (const Term& term : effective.allows(Axis::kConnect)) {
    gaps.add(Code::kWithheldService, &term, Axis::kConnect,
             term.head - loopback(Protocol::kTcp) - loopback(Protocol::kUdp), message);
  }
}

}  // namespace

Section lookup_section(const EffectivePolicy& effective, const Set& outgoing, bool proxied, Gaps& gaps) {
  if (is_empty(outgoing - loopback(Protocol::kTcp) - loopback(Protocol::kUdp))) {
    // The proxy looks names up for its clients, but cannot check certificates for them.
    if (proxied && !effective.allowed(Axis::kService).contains(name_subject(kTrustService))) {
      add_withheld(effective,
                   "Go programs, gh and the system's curl check certificates in trustd, which can carry data "
                   "past the proxy; to allow it, add `use \"std/tls\"`",
                   gaps);
    }
    return {};
  }
  std::vector<std::string> withheld;
  std::vector<Filter> services;
  const Set forbidden_services = ruled_out(effective, Axis::kService);
  for (const char* name : kLookupServices) {
    if (forbidden_services.contains(name_subject(name))) {
      withheld.emplace_back(name);
    } else {
      services.push_back(string_filter("global-name", name));
    }
  }
  Section section{"Look-ups and certificate checks, which an open port implies.",
                  {{"mach-lookup", any_of(std::move(services))}}};
  if (ruled_out(effective, Axis::kSocket).contains(kResolverSocket)) {
    withheld.insert(withheld.begin(), kResolverSocket);
  } else {
    section.rules.push_back({"system-socket", word_filter("socket-domain", "AF_UNIX")});
    section.rules.push_back({"network-outbound", string_filter("literal", kResolverSocket)});
  }
  if (!withheld.empty()) {
    add_withheld(effective,
                 sformat("name look-up and certificate checks need {}, which the policy rules out",
                         listed(withheld, "and", 3)),
                 gaps);
  }
  return section;
}

}  // namespace dshc::seatbelt
