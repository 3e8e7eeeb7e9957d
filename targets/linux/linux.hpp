// Plans the layers of the sandbox that `dshc run` sets up on Linux: namespaces and mounts on the outside,
// Landlock and the broker on the inside, or both, and always a seccomp filter. Each layer covers gaps of the
// others, so a launch has fewer gaps than the artifact of any one target.
#pragma once

#include "targets/bwrap/bwrap.hpp"
#include "targets/linux/broker.hpp"

namespace dshc::layers {

/// A combination of layers that `dshc run` can use.
struct Backend {
  TargetId id;
  /// Whether the back end has namespaces and mounts.
  bool mounts;
  /// The lowest Landlock ABI that the back end needs, or 0 if it does not use Landlock.
  unsigned least_abi;
};

/// The back ends, strongest first. The combined one needs ABI 2, because at ABI 1 Landlock refuses every
/// rename between directories.
inline constexpr std::array<Backend, 3> kBackends{
    {{TargetId::kLinux, true, 2}, {TargetId::kBwrap, true, 0}, {TargetId::kLandlock, false, 1}}};

/// What the seccomp filter must refuse for this policy, in addition to what it always refuses.
struct Refused {
  bool unix_sockets = false;
  bool tcp = false;
  bool udp = false;
  bool multipath_tcp = false;
  /// IP protocols other than TCP and UDP, such as ICMP and SCTP.
  bool other_ip = false;
  bool listen = false;
  /// TCP Fast Open, which on some kernels connects without passing Landlock's port check.
  bool fast_open = false;
  /// Truncating a file that is not open for writing, which Landlock does not control below ABI 3.
  bool truncate = false;
  /// Setting another process's limits, which can kill it, and which only a PID namespace confines.
  bool others_limits = false;
};

/// The layers that are applied inside the namespaces, or alone if the back end has none.
struct Inner {
  std::optional<landlock::Ruleset> ruleset;
  Refused refused;
  std::optional<Broker> broker;
  /// Whether Landlock or seccomp refuses connections to visible socket files that the policy does not allow.
  bool guards_socket_files = false;
};

/// Whether the sandbox of a back end with mounts gets a private network that the proxy serves. Rules that
/// name hosts need one. Port rules get one if they gain by it, or if the host's network cannot be filtered as
/// they ask. `abi` is the kernel's Landlock ABI; for `is_watched`, see network.hpp.
bool is_proxied(const Backend& backend, const EffectivePolicy& effective, unsigned abi, bool is_watched);

/// These two plan the outer layer as options of bwrap, whether bwrap or dshc itself carries them out. Neither
/// depends on later planning, so the sandbox can be set up while that goes on. If `proxied` is set, the
/// sandbox gets a private network that the proxy serves.
bwrap::Options plan_namespaces(const EffectivePolicy& effective, bool proxied);
bwrap::Options plan_mounts(const FileView& view, bwrap::Launch launch);
struct InnerSetting {
  /// The kernel's Landlock ABI.
  unsigned abi;
  bool is_proxied;
  /// Whether to have a broker even if there is nothing for it to grant.
  bool wants_broker = false;
};
/// Plans the Landlock ruleset, the seccomp filter and, if the view has one, the broker, and records the gaps
/// that remain when all the layers work together.
Inner plan_inner(const Backend& backend, const FileView& view, const InnerSetting& setting, Gaps& gaps);
/// Lets the command read a directory of dshc's own, of which the policy says nothing.
void allow_reading(Inner& inner, const std::string& directory);

}  // namespace dshc::layers
