// The standard streams of this process, and the terminal that they may lead to. CMake chooses the source
// files that implement this for the system being built for.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dshc::platform {

enum class Stream { kOut, kErr };

/// Writes all of `text` to standard output, without buffering. Throws Failure.
void write_output(std::string_view text);
/// The same for standard error, but it only says whether it succeeded: there is nowhere to report a failure.
bool write_errors(std::string_view text);

/// Waits for standard input, and returns the bytes that have arrived; "" at its end. Throws Failure.
std::string read_available_input();

bool is_terminal(Stream stream);
/// The width of the terminal on standard output; nothing if that is no terminal.
std::optional<std::size_t> terminal_columns();

/// Opens a placeholder for each standard stream that is closed. Otherwise the next file that dshc opened
/// would take that descriptor, and a confined command would inherit it. Using a placeholder fails, as using
/// the closed stream would.
void reserve_standard_streams();

/// Makes a write to a closed pipe, or past the limit on file sizes, fail instead of ending the process, so
/// that dshc can say so and remove its temporary files. Child processes inherit this setting.
void survive_failed_writes();

}  // namespace dshc::platform
