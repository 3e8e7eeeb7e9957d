// Bytes on their way from one socket to another. CMake chooses the implementation: in runtime/linux/ they
// stay in the kernel, and in runtime/generic/ they are copied through this process.
#pragma once

#include <memory>
#include <vector>

#include "runtime/proxy/asio.hpp"

namespace dshc::proxy {

/// Its methods throw if a socket fails, and never block if the socket does not.
class TransferBuffer {
 public:
  TransferBuffer();
  TransferBuffer(const TransferBuffer&) = delete;
  TransferBuffer& operator=(const TransferBuffer&) = delete;
  ~TransferBuffer();

  /// Takes what has arrived on `socket` into the empty buffer. Returns false at the end of the stream.
  bool fill_from(Socket& socket);
  /// Sends some of the buffer's bytes to `socket`. Returns false if the socket can take none yet.
  bool drain_to(Socket& socket);

  [[nodiscard]] bool empty() const { return held_ == 0; }

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
  std::size_t held_ = 0;
};

/// Empty buffers, kept for reuse. A connection holds a buffer only while bytes are in it, so an idle
/// connection costs none.
class BufferPool {
 public:
  std::unique_ptr<TransferBuffer> take() {
    if (spare_.empty()) return std::make_unique<TransferBuffer>();
    std::unique_ptr<TransferBuffer> buffer = std::move(spare_.back());
    spare_.pop_back();
    return buffer;
  }

  void give_back(std::unique_ptr<TransferBuffer> buffer) {
    constexpr std::size_t kMostSpare = 8;
    // A buffer that still holds bytes would leak them into another connection.
    if (buffer->empty() && spare_.size() < kMostSpare) spare_.push_back(std::move(buffer));
  }

 private:
  std::vector<std::unique_ptr<TransferBuffer>> spare_;
};

}  // namespace dshc::proxy
