#include "targets/linux/linux.hpp"

#include "compiler/sets/solver.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/network.hpp"
#include "targets/common/proxied.hpp"
#include "targets/linux/network.hpp"
#include "targets/linux/private_tmp.hpp"

namespace dshc::layers {
namespace {

/// Plans the filtering of a network that is shared with the host. Landlock filters TCP and UDP by port.
/// seccomp refuses the calls that would bypass those port rules. It also refuses TCP or UDP altogether if the
/// policy allows none of it and the ABI is too old to control it.
void plan_ports(const EffectivePolicy& effective, landlock::Ruleset& ruleset, Refused& refused, Gaps& gaps) {
  const Set& connect = effective.allowed(Axis::kConnect);
  const Set& listen = effective.allowed(Axis::kListen);
  const landlock::Mask known = landlock::known_to(landlock::kNetRights, ruleset.abi);
  refused.tcp =
      (known & landlock::kConnectTcp) == 0 && !overlap(connect | listen, every_host(Protocol::kTcp));
  refused.udp =
      (known & landlock::kConnectSendUdp) == 0 && !overlap(connect | listen, every_host(Protocol::kUdp));
  refused.listen = !refused.tcp && !overlap(listen, every_host(Protocol::kTcp));
  refused.other_ip = !overlap(connect | listen, every_host(Protocol::kOther));
  refused.multipath_tcp = true;
  const landlock::Mask filtered = (refused.tcp ? landlock::kConnectTcp : 0) |
                                  (refused.tcp || refused.listen ? landlock::kBindTcp : 0) |
                                  (refused.udp ? landlock::kConnectSendUdp | landlock::kBindUdp : 0);
  landlock::plan_ports(effective, filtered, ruleset, gaps);
  add_lookup_gap(effective, (known & landlock::kConnectSendUdp) != 0, gaps);
  refused.fast_open = (ruleset.handled_net & landlock::kConnectTcp) != 0;
  if (!refused.listen && !refused.tcp) {
    gaps.add(Code::kOtherProtocols, nullptr, Axis::kListen, every_host(Protocol::kTcp) - listen,
             "`listen` without `bind` gets a port of the kernel's choosing");
  }
  if (refused.other_ip) return;
  for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
    gaps.add(Code::kOtherProtocols, nullptr, axis, every_host(Protocol::kOther) - effective.allowed(axis),
             "protocols other than TCP and UDP are open in both directions");
  }
}

/// Fills in the path rules of `inner.ruleset`, and the broker if there is work for one.
void plan_files(const Backend& backend, const FileView& view, bool wants_broker, Inner& inner, Gaps& gaps) {
  landlock::Ruleset& ruleset = inner.ruleset.value();
  landlock::PathPlan paths = landlock::plan_paths(view, ruleset.handled_files, backend.mounts, gaps);
  const PrivateTmp tmp = backend.mounts && has_private_tmp(view) ? plan_private_tmp(view) : PrivateTmp{};
  if (tmp.access != 0) paths.rules.push_back({"/tmp", tmp.access & ruleset.handled_files, true});
  // Without mounts the broker is always needed, since nothing else can keep a file's mode from being changed.
  const bool has_work =
      !backend.mounts || !view.brokered.empty() || tmp.is_brokered || !paths.split_for_running.empty();
  if (view.has_broker && (has_work || wants_broker))
    inner.broker = plan_broker(view, paths, {ruleset.abi, backend.mounts, tmp.paths, tmp.is_brokered}, gaps);
  ruleset.paths = std::move(paths.rules);
}

}  // namespace

bool is_proxied(const Backend& backend, const EffectivePolicy& effective, unsigned abi, bool is_watched) {
  if (needs_proxy(effective)) return true;
  if (!bwrap::shares_network(effective) || is_network_open(effective)) return false;
  if (gains_by_private_network(effective, is_watched)) return true;
  Gaps on_host(effective, backend.id);
  if (backend.least_abi == 0) {
    add_unfiltered_network(effective, "bwrap", on_host);
  } else {
    landlock::Ruleset ruleset{abi, 0, 0, 0};
    Refused refused;
    plan_ports(effective, ruleset, refused, on_host);
  }
  return std::ranges::any_of(
      on_host.all(), [](const Gap& gap) { return gap.verdict() == Verdict::kWider && !gap.accepted; });
}

bwrap::Options plan_namespaces(const EffectivePolicy& effective, bool proxied) {
  // Unlike the `bwrap` target, this passes neither --disable-userns, which older versions of bwrap lack, nor
  // --new-session, which would break job control. The seccomp filter gives the same protection.
  bwrap::Options options = bwrap::isolation(proxied || !bwrap::shares_network(effective));
  options.push_back({"--as-pid-1"});
  return options;
}

bwrap::Options plan_mounts(const FileView& view, bwrap::Launch launch) {
  launch.private_tmp = has_private_tmp(view);
  return bwrap::plan_mounts(view, launch);
}

Inner plan_inner(const Backend& backend, const FileView& view, const InnerSetting& setting, Gaps& gaps) {
  const EffectivePolicy& effective = view.effective;
  Inner inner;
  const unsigned abi = backend.least_abi == 0 ? 0 : setting.abi;
  const landlock::Mask file_rights = landlock::known_to(landlock::kFileRights, abi);
  const bool resolves_sockets = (file_rights & landlock::kResolveUnix) != 0;
  // If Landlock cannot control socket files and the policy allows none, seccomp refuses all Unix
  // sockets. That also stops the program from using sockets of its own, so under bwrap a policy can opt
  // out by accepting `socket-file`.
  inner.refused.unix_sockets =
      !resolves_sockets && is_empty(effective.allowed(Axis::kSocket)) &&
      !(backend.mounts && gaps.accepts(Code::kSocketFile, effective.allowed(Axis::kRead), Axis::kSocket));
  inner.refused.others_limits = !backend.mounts;
  inner.guards_socket_files = resolves_sockets || inner.refused.unix_sockets;

  if (abi != 0) {
    landlock::Ruleset& ruleset = inner.ruleset.emplace(
        landlock::Ruleset{abi, file_rights, 0, landlock::known_to(landlock::kScopes, abi)});
    plan_files(backend, view, setting.wants_broker, inner, gaps);
    inner.refused.truncate = (!backend.mounts || inner.broker) && (file_rights & landlock::kTruncate) == 0;
    // A private network needs no port rules, because nothing outside the sandbox can be reached
    // on it directly.
    const bool own_network = setting.is_proxied || (backend.mounts && !bwrap::shares_network(effective));
    if (!own_network && !is_network_open(effective)) plan_ports(effective, ruleset, inner.refused, gaps);
  }
  if (backend.mounts) {
    bwrap::add_gaps(
        effective, &view,
        {.by_landlock = abi != 0,
         .socket_files = inner.guards_socket_files,
         .abstract_sockets = inner.refused.unix_sockets || (inner.ruleset && inner.ruleset->scoped != 0),
         .by_proxy = setting.is_proxied},
        gaps);
    return inner;
  }
  const landlock::Mask filtered =
      landlock::kTruncate | (inner.refused.unix_sockets ? landlock::kResolveUnix : 0);
  if (!inner.broker) landlock::add_metadata_gap(effective, gaps);
  landlock::add_file_gaps(effective, inner.ruleset.value(), filtered, gaps);
  add_view_gaps(view, gaps);
  return inner;
}

void allow_reading(Inner& inner, const std::string& directory) {
  const landlock::PathRule rule{directory, landlock::kRead, true};
  if (inner.ruleset) inner.ruleset->paths.push_back(rule);
  if (!inner.broker) return;
  inner.broker->ruleset.paths.push_back(rule);
  Set& readable = inner.broker->permissions.readable;
  readable = readable | Set::beneath(directory);
}

}  // namespace dshc::layers
