// The FUSE server of `run --live`, which applies the policy to each access in the served trees. The server
// mounts those trees in user and mount namespaces of its own, and bwrap is then started in those namespaces,
// so the host never has a mount to clean up.
#pragma once

#include "compiler/files/view.hpp"
#include "runtime/events/denials.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {

/// A run records no more distinct denials than this.
inline constexpr std::size_t kMostDenials = 1000;

class Server {
 public:
  /// Forks the server, and waits until it has mounted the trees of `view.served`. Throws Failure if it
  /// cannot.
  explicit Server(const FileView& view);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Descriptors of the server's namespaces, in the order in which setns has to enter them.
  [[nodiscard]] std::vector<int> namespaces() const { return {users_.get(), mounts_.get()}; }
  [[nodiscard]] std::vector<Denial> denials() const;

 private:
  /// An anonymous file to which the server appends each denial: a digit for the axis, the path, and a NUL
  /// byte.
  Descriptor denials_;
  Descriptor users_;
  Descriptor mounts_;
  pid_t process_ = 0;
};

}  // namespace dshc::runtime::live
