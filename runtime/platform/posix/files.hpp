// The parts of the POSIX host that have a source file of their own.
#pragma once

#include "compiler/host/host.hpp"

namespace dshc::platform {

/// How long to wait for the other end of a named pipe to be opened.
inline constexpr int kPipeTimeoutMs = 3000;

/// See Host::read.
Input read_file(const std::string& path, ReadRule rule);

/// See Host::stage. While a temporary file exists, the result holds `uninterrupted`.
std::unique_ptr<StagedFile> stage_file(const std::string& path, std::string bytes,
                                       std::shared_ptr<void> uninterrupted);

/// See Host::run_program.
ProgramResult run_to_end(const std::vector<std::string>& command, const std::string& directory);

}  // namespace dshc::platform
