// A command, and the inner layers that it is to start under.
#pragma once

#include <csignal>

#include "targets/linux/linux.hpp"

namespace dshc::runtime {

struct Confinement {
  std::optional<landlock::Ruleset> ruleset;
  /// See compile_filter.
  std::string filter;
};

struct Job {
  std::vector<std::string> arguments;
  /// Each `NAME=VALUE`.
  std::vector<std::string> environment{};
  std::string directory{};
  /// Where to look for the command.
  std::string search_path{};
  /// The arguments are those of `verify`'s probe, which runs in place of a command.
  bool is_probe = false;
  /// Absent in an unconfined mode.
  std::optional<Confinement> confinement{};
  sigset_t signal_mask{};
};

/// For Job::environment.
std::vector<std::string> assignments(const std::map<std::string, std::string>& environment);

/// For the way through bwrap, from dshc to the same dshc.
std::string serialised(Job job);
Job deserialised(std::string_view bytes);

}  // namespace dshc::runtime
