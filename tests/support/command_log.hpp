// Shows, under each failed check, the commands that the test ran just before it. A check on a status or an
// output therefore needs no message of its own.
#pragma once

#include <string>

namespace test {

/// Keeps the description of a command that has ended. run() calls this.
void record_command(std::string description);

/// Adds the recorded commands to doctest's console output. main() calls this once.
void report_commands_on_failure();

}  // namespace test
