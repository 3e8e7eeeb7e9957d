// What dshc sends to a sandbox's init: a command, and the Landlock rules and seccomp filter to start it
// under.
#pragma once

#include <csignal>

#include "runtime/platform/linux/capabilities.hpp"
#include "targets/linux/linux.hpp"

namespace dshc::runtime {

struct Confinement {
  std::optional<landlock::Ruleset> ruleset;
  /// The seccomp program; see compile_filter.
  std::string filter;
  Kept kept = Kept::kNothing;
  /// With a broker there is a ruleset too, and a second seccomp program, which sends calls to the broker.
  std::optional<layers::Broker> broker{};
  std::string broker_filter{};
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
  /// Whether the command is meant to run without a confinement. A job with neither is refused.
  bool unconfined = false;
  std::optional<Confinement> confinement{};
  /// The signals that dshc's caller had blocked, which the command inherits.
  sigset_t signal_mask{};
};

/// Each variable as `NAME=VALUE`, for Job::environment.
std::vector<std::string> assignments(const std::map<std::string, std::string>& environment);

/// A job as bytes, and back. The format may change freely, since the init is always the same program file as
/// the dshc that sends the job. deserialised() throws Failure if the bytes are cut short.
std::string serialised(Job job);
Job deserialised(std::string_view bytes);

}  // namespace dshc::runtime
