// What this process was started with, and its limits. CMake chooses the source file that implements this for
// the system being built for.
#pragma once

#include <string>
#include <vector>

namespace dshc::platform {

/// The arguments after the program's name, given those of main(). Windows passes main() text in a legacy code
/// page that cannot hold every character, so there they are read again, as UTF-8.
std::vector<std::string> arguments(int argc, char** argv);

/// Raises this process's limit on open files as far as it may.
void raise_file_limit();

}  // namespace dshc::platform
