// What `dshc run` sets up: bwrap outside, Landlock inside, or both, and always a filter of system calls.
// Each layer closes holes of the others, so a launch has fewer gaps than an artifact.
#pragma once

#include "targets/bwrap/bwrap.hpp"
#include "targets/landlock/landlock.hpp"

namespace dshc::layers {

struct Backend {
  TargetId id;
  bool mounts;
  /// 0 if it does not use Landlock.
  unsigned least_abi;
};

/// Strongest first. At ABI 1 a Landlock layer would stop every rename between directories.
inline constexpr std::array<Backend, 3> kBackends{
    {{TargetId::kLinux, true, 2}, {TargetId::kBwrap, true, 0}, {TargetId::kLandlock, false, 1}}};

/// The system calls to refuse, beside those that always are.
struct Refused {
  bool unix_sockets = false;
  bool tcp = false;
  bool udp = false;
  bool multipath_tcp = false;
  /// ICMP, SCTP and the rest.
  bool other_ip = false;
  bool listen = false;
  bool fast_open = false;
  bool truncate = false;
};

struct Inner {
  std::optional<landlock::Ruleset> ruleset;
  Refused refused;
};

/// bwrap's options. They do not depend on what goes inside, so bwrap can start while that is worked out.
/// If `proxied`, the network is a private one that the proxy serves.
bwrap::Options plan_outer(const FileView& view, const bwrap::Launch& launch, bool proxied);
/// The inner layers, and the gaps of all of them together.
Inner plan_inner(const Backend& backend, const FileView& view, unsigned abi, bool proxied, Gaps& gaps);

}  // namespace dshc::layers
