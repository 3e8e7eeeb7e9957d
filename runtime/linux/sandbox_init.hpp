// The command's parent. Inside bwrap it is process 1; without bwrap, a child of dshc that adopts orphans.
// It starts the command, passes signals on, and leaves no process behind.
#pragma once

namespace dshc::runtime {

/// The first argument by which dshc, started inside bwrap, knows that it is the sandbox init.
inline constexpr const char* kSandboxInitCommand = "__init";

/// `errors` becomes standard error, which until then is bwrap's.
[[noreturn]] void run_sandbox_init(int channel, int supply, int errors);

}  // namespace dshc::runtime
