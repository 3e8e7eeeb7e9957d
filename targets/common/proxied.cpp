#include "targets/common/proxied.hpp"

#include "compiler/semantics/credential_uses.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/network.hpp"

namespace dshc {
namespace {

/// A copy of `terms` with `subjects` added to each term's exceptions.
std::vector<Term> without(const Terms& terms, const Set& subjects) {
  std::vector<Term> result;
  for (const Term& term : terms)
    result.emplace_back(*term.rule, *term.item, term.head, term.except | subjects);
  return result;
}

/// The traffic that has to go through a proxy on the host's loopback: all TCP, except on ports that are open
/// to every host. On macOS, loopback traffic stays direct too, because Seatbelt can filter it separately.
Set proxied_traffic(const EffectivePolicy& effective) {
  return every_host(Protocol::kTcp) - unrestricted_ports(effective, Axis::kConnect) -
         (effective.os() == Os::kMacos ? loopback(Protocol::kTcp) : Set());
}

/// Records a gap on each rule that lets some of `traffic` out.
void add_proxy_gap(const EffectivePolicy& effective, Code code, const Set& traffic,
                   const std::string& message, Gaps& gaps) {
  for (const Term& term : effective.allows(Axis::kConnect))
    gaps.add(code, &term, Axis::kConnect, term.set & effective.allowed(Axis::kConnect) & traffic, message);
}

}  // namespace

bool needs_proxy(const EffectivePolicy& effective) {
  if (!credential_uses(effective).empty()) return true;
  return std::ranges::any_of(std::array{Axis::kConnect, Axis::kListen}, [&](Axis axis) {
    return !is_subset(on_every_host(open_ports(effective, axis)), effective.allowed(axis));
  });
}

Environment proxy_variables(unsigned port) {
  // Node.js ignores the proxy variables unless NODE_USE_ENV_PROXY is set.
  Environment variables{{"NODE_USE_ENV_PROXY", "1"}};
  for (const std::string name : {"http_proxy", "https_proxy", "all_proxy", "no_proxy"}) {
    variables[name] = variables[upper_case(name)] =
        name == "no_proxy" ? "localhost,127.0.0.1,::1" : sformat("http://127.0.0.1:{}", port);
  }
  return variables;
}

bool has_proxied_hosts(const EffectivePolicy& effective) {
  return overlap(effective.allowed(Axis::kConnect), proxied_traffic(effective));
}

EffectivePolicy through_proxy(const EffectivePolicy& effective, unsigned port) {
  const Set proxied = proxied_traffic(effective);
  const Set& allowed = effective.allowed(Axis::kConnect);
  const Term* first = effective.granting(
      Axis::kConnect, find_witness(overlap(allowed, proxied) ? allowed & proxied : allowed).value());
  // Windows does not filter loopback traffic at all, so the proxy's port needs no rule there.
  const Set proxy = effective.os() == Os::kWindows ? Set() : loopback(Protocol::kTcp, {port, port});
  std::vector<Term> allows = without(effective.allows(Axis::kConnect), proxied);
  for (const Set& address : proxy.members()) allows.emplace_back(*first->rule, *first->item, address, Set());
  EffectivePolicy lowered(effective);
  lowered.replace_rules(Axis::kConnect, true, std::move(allows));
  lowered.replace_rules(Axis::kConnect, false, without(effective.denies(Axis::kConnect), proxy));
  return lowered;
}

void add_external_proxy_gaps(const EffectivePolicy& effective, unsigned port, Gaps& gaps) {
  add_proxy_gap(
      effective, Code::kExternalProxy, proxied_traffic(effective),
      sformat("hosts are reached only through port {}, and filtered only if `dshc proxy` listens there",
              port),
      gaps);
}

void add_loopback_proxy_gaps(const EffectivePolicy& effective, bool upstream, Gaps& gaps) {
  const Set proxied = proxied_traffic(effective);
  add_proxy_gap(effective, Code::kSharedProxy, proxied, "the machine's other programs can use the proxy too",
                gaps);
  if (upstream) add_upstream_gap(effective, proxied, gaps);
}

Set unrestricted_ports(const EffectivePolicy& effective, Axis axis) {
  std::vector<Set> whole;
  for (const PortRange ports : port_runs(effective.allowed(axis), [&](PortRange run) {
         return is_subset(every_host(Protocol::kTcp, run), effective.allowed(axis));
       })) {
    whole.push_back(every_host(Protocol::kTcp, ports));
  }
  return Set::of(whole);
}

void add_upstream_gap(const EffectivePolicy& effective, const Set& traffic, Gaps& gaps) {
  add_proxy_gap(effective, Code::kUpstreamProxy, traffic & every_name(),
                "the upstream proxy looks names up itself, so it chooses the address", gaps);
}

}  // namespace dshc
