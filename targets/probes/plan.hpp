// A throwaway home and workspace, with a decoy on each side of every boundary that a policy draws there.
#pragma once

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "compiler/semantics/environment.hpp"

namespace dshc::probes {

struct Probe {
  Axis axis;
  /// `read`, `write`, `rename`, `exec`, `make`, `create`, `create-temporary` or `socket`, with a path;
  /// `connect`, `connect-udp`, `connect-proxy` or `listen`, with a loopback port; or `env`, with
  /// `NAME=VALUE`.
  std::string action;
  std::string argument;
  /// As a report shows it.
  std::string subject;
  bool allowed;
};

/// Where the decoys go: on this machine, or into a script that makes them on another.
class Stage {
 public:
  virtual ~Stage() = default;
  /// With those above it.
  virtual void make_directory(const std::string& path) = 0;
  /// An executable file that is not empty.
  virtual void make_file(const std::string& path) = 0;
  /// Says whether a listening socket could be made there.
  virtual bool make_socket(const std::string& path) = 0;
  /// Listens on a loopback port, any if 0, and returns which. Only a port that is held is ever dialled.
  virtual std::optional<unsigned> hold_port(unsigned port, bool udp) = 0;
};

struct Plan {
  /// Each parameter that can start a path, and has no default, is a directory under the root.
  EffectivePolicy effective;
  std::vector<Probe> probes{};
  /// What the rules name but decoys cannot show.
  std::vector<std::string> unprobed{};
  /// The decoy variables and the parameters.
  Environment environment{};

  [[nodiscard]] const std::string& workspace() const { return *effective.bound().directory("WORKSPACE"); }
};

/// Makes the decoys under `root`, a canonical path that folding leaves as it is.
Plan plan_probes(const Policy& policy, Os os, std::size_t mode, const Values& given, const std::string& root,
                 Stage& stage);

}  // namespace dshc::probes
