// What dshc sends to a sandbox's init: first how to confine the command's process, and then the command.
#pragma once

#include <csignal>

#include "runtime/launch/backend.hpp"
#include "runtime/platform/linux/capabilities.hpp"
#include "targets/linux/linux.hpp"

namespace dshc::runtime {

/// For an init that makes its own mounts. The options' sources are found with the layer in place.
struct Mounts {
  ThrowawayLayer layer;
  bwrap::Options options;
};

struct Confinement {
  /// Whether the command is meant to run unconfined. A Confinement with neither this nor a filter is refused.
  bool is_none = false;
  std::optional<landlock::Ruleset> ruleset{};
  /// The seccomp program; see compile_filter.
  std::string filter{};
  KeptCapabilities kept = KeptCapabilities::kNothing;
  /// With a broker there is a ruleset too.
  std::optional<layers::Broker> broker{};
  /// Whether there is a ConnectWatch.
  bool watches_connections = false;
  /// With either of those, a second seccomp program, which sends calls to them.
  std::string listening_filter{};
};

struct Job {
  std::vector<std::string> arguments;
  /// Each `NAME=VALUE`.
  std::vector<std::string> environment{};
  std::string directory{};
  /// The directories in which to look for the program, as PATH lists them.
  std::string search_path{};
  /// Whether to run the probe of `verify`, with `arguments`, instead of a program.
  bool is_probe = false;
  /// The signals that dshc's caller had blocked, which the command inherits.
  sigset_t signal_mask{};
};

/// Each variable as `NAME=VALUE`, for Job::environment.
std::vector<std::string> assignments(const std::map<std::string, std::string>& environment);

/// These convert the values that dshc exchanges with the init and the proxy to bytes and back. The format may
/// change freely, since those processes always run the same program file as dshc. deserialised() throws
/// Failure if the bytes are cut short.
template <typename Value>
std::string serialised(Value value);
template <typename Value>
Value deserialised(std::string_view bytes);

}  // namespace dshc::runtime
