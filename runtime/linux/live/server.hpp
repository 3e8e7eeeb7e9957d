// The FUSE server of `run --live`, which applies the policy to each access in the served trees. The server
// mounts those trees in user and mount namespaces of its own, and the sandbox is then made inside those,
// so the host never has a mount to clean up.
#pragma once

#include "compiler/files/view.hpp"
#include "runtime/events/denials.hpp"
#include "runtime/platform/linux/capabilities.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

class Server {
 public:
  /// Forks the server, and waits until it has mounted the trees of `view.served`. Throws Failure if it
  /// cannot. A server that keeps capabilities makes no user namespace, since in one they would not apply to
  /// other users' files.
  Server(const FileView& view, KeptCapabilities kept);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Descriptors of the server's namespaces, in the order in which setns has to enter them.
  [[nodiscard]] std::vector<int> namespaces() const;
  [[nodiscard]] std::vector<Denial> denials() const;

 private:
  /// The file of the server's DenialLog.
  Descriptor denials_;
  std::vector<Descriptor> namespaces_;
  pid_t process_ = 0;
};

}  // namespace dshc::runtime::live
