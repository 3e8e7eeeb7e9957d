// Runs a command confined, with as much let through as this machine can safely allow, and sees what it tries.
#pragma once

#include "driver/launch/preparation.hpp"
#include "driver/learning/consent.hpp"

namespace dshc::driver {

struct RehearsalRequest {
  std::vector<std::string> command;
  SandboxChoice sandbox{};
  /// Whether every question about a connection counts as answered with yes.
  bool assumes_yes = false;
};

struct Rehearsal {
  runtime::Ending ending{};
  runtime::AttemptLog attempts{};
  std::vector<SeenConnection> connections{};
  /// The Mach services that were refused.
  std::vector<std::string> services{};
  /// Why the reads and writes beyond the policy were refused rather than let through; "" if they were let
  /// through.
  std::string why_files_stay_closed{};
  /// False if the attempts had to be guessed from the command's error messages.
  bool has_seen_files = false;
  /// Whether the sandbox had a /tmp and a network of its own, as it then has under `run`.
  bool has_namespaces = false;
};

/// `view` is that of the preparation's mode, which must be confined and have passed the checks. If this
/// throws Failure, `findings` has any errors that are the cause.
Rehearsal rehearse(const Context& context, const Preparation& preparation, const FileView& view,
                   const Bans& bans, const RehearsalRequest& request, Diagnostics& findings);

}  // namespace dshc::driver
