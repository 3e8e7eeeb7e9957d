// The process that serves `run --live`. It mounts in user and mount namespaces of its own, which bwrap is
// then started in, so the host never has a mount to clean up.
#pragma once

#include "compiler/files/descriptor.hpp"
#include "compiler/files/view.hpp"

namespace dshc::runtime::live {

struct Denial {
  Axis axis;
  std::string path;
};

/// A run records no more distinct denials than this.
inline constexpr std::size_t kMostDenials = 1000;

class Server {
 public:
  /// Serves `view.served`. Throws Failure if they cannot be mounted.
  explicit Server(const FileView& view);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// For setns, in order.
  [[nodiscard]] std::vector<int> namespaces() const { return {users_.get(), mounts_.get()}; }
  [[nodiscard]] std::vector<Denial> denials() const;

 private:
  Descriptor denials_;
  Descriptor users_;
  Descriptor mounts_;
  pid_t process_ = 0;
};

}  // namespace dshc::runtime::live
