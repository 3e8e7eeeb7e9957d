// The profile under which `dshc run` starts a command on macOS.
#pragma once

#include "targets/target.hpp"

namespace dshc::seatbelt {

struct LaunchFacts {
  /// The real path of the program that sandbox-exec starts, and that starts the command.
  std::string first_stage;
  /// A word that no other run has, with which each denial's entry in the system's log ends.
  std::string tag;
  /// Set if rules that name hosts are held by a proxy on this loopback port.
  std::optional<unsigned> proxy_port{};
  /// Whether that proxy forwards to another.
  bool has_upstream = false;
  /// If not empty, the directory of the certificates by which the command trusts that proxy.
  std::string certificates{};
};

/// The profile for `view`, in which every parameter has a value and links have been followed. Records the
/// gaps of the launch as a whole. Throws Refusal.
std::string launch_profile(const FileView& view, const LaunchFacts& facts, Gaps& gaps);

}  // namespace dshc::seatbelt
