// Plans the probes that `dshc verify` runs. The plan binds the policy to a throwaway home and workspace, and
// places decoys there on both sides of each boundary between what the policy allows and denies.
#pragma once

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "compiler/semantics/environment.hpp"

namespace dshc::probes {

/// One operation to attempt, and the result that the policy calls for.
struct Probe {
  Axis axis;
  /// The operation, which determines what `argument` is. `read`, `write`, `rename`, `exec`, `make`, `create`,
  /// `create-temporary`, `stat` and `socket` take a path. `connect`, `connect-udp`, `connect-proxy` and
  /// `listen` take a loopback port. `env` takes `NAME=VALUE`, and `program` a shell command.
  std::string action;
  std::string argument;
  /// The subject of the operation, as the report shows it.
  std::string subject;
  /// Whether the policy allows the operation, so that it should succeed inside the sandbox.
  bool allowed;
  /// Whether the probe proves nothing in a private network.
  bool needs_host_network = false;
};

/// Creates the decoys. An implementation either makes them on this machine, or writes a script that makes
/// them on another.
class Stage {
 public:
  virtual ~Stage() = default;
  /// Creates a directory and any missing parents.
  virtual void make_directory(const std::string& path) = 0;
  /// Creates an executable file that is not empty.
  virtual void make_file(const std::string& path) = 0;
  /// Creates a listening Unix socket. Returns false if none can be created at `path`.
  virtual bool make_socket(const std::string& path) = 0;
  /// Listens on a loopback port, or on any port if `port` is 0. Returns the port's number, or nothing if it
  /// is not available. Probes connect only to ports held this way, so they never reach another program.
  virtual std::optional<unsigned> hold_port(unsigned port, bool udp) = 0;
};

struct Plan {
  /// The policy, bound so that each path parameter without a default is a directory under the throwaway root.
  EffectivePolicy effective;
  std::vector<Probe> probes{};
  /// Descriptions of what the rules name but no decoy can test.
  std::vector<std::string> unprobed{};
  /// The environment to run the probes in: the decoy variables and the parameters' values.
  Environment environment{};

  [[nodiscard]] const std::string& workspace() const { return *effective.bound().directory("WORKSPACE"); }
};

/// Creates the decoys under `root` through `stage`, and returns the probes for them. `root` must be a
/// canonical path that case folding does not change. Throws Failure if `given` sets a path parameter.
Plan plan_probes(const Policy& policy, Os os, std::size_t mode, const Values& given, const std::string& root,
                 Stage& stage);

}  // namespace dshc::probes
