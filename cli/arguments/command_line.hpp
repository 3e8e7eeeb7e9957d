#pragma once

namespace dshc::cli {

/// Whether the command is `run`, whose exit statuses and signals are those of what it runs.
bool is_run(int argc, char** argv);

/// Parses the arguments, and runs the command that they name. Returns its status, or throws Failure.
int run_command_line(int argc, char** argv);

}  // namespace dshc::cli
