// Reading a policy's files from disk.
#pragma once

#include <string>

#include "grammar/diagnostics/source.hpp"

namespace dshc {

struct Input {
  /// As the user would spell it.
  std::string name;
  /// At most one byte more than the limit for a file.
  std::string bytes;
  /// The real path; empty for a pipe or for text in memory, beside which no other file can be found.
  std::string identity{};
  /// In place of `bytes`, for a policy that was made from another tool's file.
  std::shared_ptr<const Source> translation{};
};

/// Reads a file, a pipe, or for "-" standard input. Throws Failure.
Input read_input(const std::string& path);
/// The same for a file that a policy names, which has to be a regular one: nothing may wait on a pipe.
Input read_regular_file(const std::string& path);

}  // namespace dshc
