// Turns `connect` and `listen` rules into Landlock port rules.
#include "grammar/support/text.hpp"
#include "targets/common/network.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::landlock {
namespace {

/// The Landlock right that controls one axis for one protocol.
struct PortRight {
  Axis axis;
  Protocol protocol;
  Mask right;
};

constexpr std::array<PortRight, 4> kPortRights{{{Axis::kConnect, Protocol::kTcp, kConnectTcp},
                                                {Axis::kListen, Protocol::kTcp, kBindTcp},
                                                {Axis::kConnect, Protocol::kUdp, kConnectSendUdp},
                                                {Axis::kListen, Protocol::kUdp, kBindUdp}}};

}  // namespace

void plan_ports(const EffectivePolicy& effective, Mask filtered, Ruleset& ruleset, Gaps& gaps) {
  std::map<Axis, std::vector<OpenPorts>> open;
  for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
    open[axis] = open_ports(effective, axis);
    add_port_filter_gaps(effective, axis, on_every_host(open[axis]), gaps);
  }
  for (const auto& [axis, protocol, right] : kPortRights) {
    std::vector<unsigned> ports;
    for (const OpenPorts& run : open[axis]) {
      for (unsigned port = run.ports.first; run.protocol == protocol && port <= run.ports.last; ++port)
        ports.push_back(port);
    }
    // If every port is open, leave the right unhandled instead of writing a rule for each port.
    if (ports.size() == PortRange{}.last) continue;
    if ((right & known_to(kNetRights, ruleset.abi)) == 0) {
      if ((right & filtered) != 0) continue;
      gaps.add(Code::kOldKernel, nullptr, axis, every_host(protocol) - effective.allowed(axis),
               sformat("ABI {} leaves {} open", ruleset.abi, protocol == Protocol::kTcp ? "TCP" : "UDP"));
      continue;
    }
    ruleset.handled_net |= right;
    for (const unsigned port : ports) ruleset.ports[port] |= right;
  }
  // Sending from an unbound UDP socket binds it implicitly, which Landlock checks as a bind to port 0.
  const bool sends = std::ranges::count(open[Axis::kConnect], Protocol::kUdp, &OpenPorts::protocol) != 0;
  if (sends && (ruleset.handled_net & kBindUdp) != 0) ruleset.ports[0] |= kBindUdp;
}

}  // namespace dshc::landlock
