// The commands and their options, and parsing them.
#pragma once

#include "driver/context.hpp"

namespace dshc::cli {

/// Whether the command is `run`, whose exit statuses and signals are those of the program that it runs.
bool is_run(int argc, char** argv);

/// Parses the arguments, and runs the command that they name. Returns its exit status, or throws Failure.
int run_command_line(const driver::Context& context, int argc, char** argv);

}  // namespace dshc::cli
