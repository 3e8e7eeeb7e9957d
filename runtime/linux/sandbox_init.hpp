// The sandbox's init: the command's parent process. Inside bwrap it is process 1 of the namespace; without
// bwrap it is a descendant of dshc that adopts orphans. It starts the command, passes signals on, and leaves
// no process behind. init_process.hpp is dshc's side of it.
#pragma once

namespace dshc::runtime {

/// The first argument with which bwrap starts dshc again as the init. The three descriptors of
/// run_sandbox_init follow it.
inline constexpr const char* kSandboxInitCommand = "__init";

/// `channel` and `supply` are the sockets to dshc; see channel.hpp. `errors` replaces standard error, which
/// until then collects bwrap's own messages.
[[noreturn]] void run_sandbox_init(int channel, int supply, int errors);

}  // namespace dshc::runtime
