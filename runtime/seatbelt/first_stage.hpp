// The first stage is dshc again, as the program that sandbox-exec starts. It reports that it is running, and
// then becomes the command. Without it, sandbox-exec's own statuses (65, 71, 134) could not be told from the
// command's.
#pragma once

#include "runtime/launch/sandbox.hpp"

namespace dshc::runtime {

/// The descriptors that the first stage inherits.
struct StageDescriptors {
  /// A pipe on which it writes one byte when it has started, and another if it cannot execute the command.
  int ready;
  /// A pipe from which it reads the result of encoded_for_stage(). If that is cut short, it runs nothing.
  int command;
  /// The command's standard error.
  int errors;
};

/// The arguments after dshc's path that make it the first stage.
std::vector<std::string> stage_arguments(const StageDescriptors& descriptors);
std::string encoded_for_stage(const Command& command);

/// Does nothing unless `arguments` come from stage_arguments(). Else it returns only if it fails.
std::optional<int> run_as_first_stage(const std::vector<std::string>& arguments);

}  // namespace dshc::runtime
