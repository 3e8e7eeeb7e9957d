// The commands and their options, and parsing them.
#pragma once

#include "driver/context.hpp"

namespace dshc::cli {

/// Whether the command is `run`, whose exit statuses and signals are those of the program that it runs.
bool is_run(const std::vector<std::string>& arguments);
/// Whether the command is `run` or `learn`, which take a program after `--`.
bool starts_a_program(const std::vector<std::string>& arguments);

/// Parses the arguments that follow the program's name, and runs the command that they name. Returns its exit
/// status, or throws Failure.
int run_command_line(const driver::Context& context, std::vector<std::string> arguments);

}  // namespace dshc::cli
