// Finds the file that the kernel starts in order to run a program.
#pragma once

#include "runtime/linux/broker/lookup.hpp"

namespace dshc::runtime::broker {

/// The kernel's limit on a chain of interpreters, each of which may be a script too.
inline constexpr int kMostInterpreters = 5;

/// The path after a script's `#!`, or that of a 64-bit ELF file's dynamic loader. Nothing for any other file,
/// or one that cannot be read.
std::optional<std::string> interpreter_of(const Proc& proc, const File& program);

}  // namespace dshc::runtime::broker
