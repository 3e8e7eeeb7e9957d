// The sandbox's init: the command's parent process. In new namespaces it is process 1; without them it is a
// descendant of dshc that adopts orphans. It starts the command, passes signals on, and leaves no process
// behind. The broker is a thread of it. init_process.hpp is dshc's side of it.
#pragma once

#include <string>
#include <vector>

namespace dshc::runtime {

/// The first argument with which bwrap starts dshc again as the init. InitDescriptors::inherited follow it.
inline constexpr const char* kSandboxInitCommand = "__init";

struct InitDescriptors {
  /// The sockets to dshc; see channel.hpp.
  int channel;
  int supply;
  /// The socket to the proxy; see ConnectWatch.
  int announcements;
  /// Replaces standard error, which until then collects the messages about setting the sandbox up.
  int errors;
  /// The file of a DenialLog.
  int denials;
  /// A /proc of the sandbox's processes, if none is mounted.
  int proc = -1;

  [[nodiscard]] std::vector<int> inherited() const {
    return {channel, supply, announcements, errors, denials};
  }
};

[[noreturn]] void run_sandbox_init(const InitDescriptors& descriptors);

}  // namespace dshc::runtime
