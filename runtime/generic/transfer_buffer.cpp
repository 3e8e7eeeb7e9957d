// Copies bytes from one socket to another through this process's memory.
#include "runtime/proxy/transfer_buffer.hpp"

#include <array>

#include "grammar/support/error.hpp"

namespace dshc::proxy {
namespace {

/// Whether a read or a write has taken place. Throws unless it only would have had to wait.
bool took_place(const std::error_code& error) {
  if (error == asio::error::would_block || error == asio::error::interrupted) return false;
  if (error) throw SystemError(error);
  return true;
}

}  // namespace

struct TransferBuffer::Storage {
  std::array<char, 65536> bytes;
  /// The offset of the first byte that has not been sent.
  std::size_t start;
};

TransferBuffer::TransferBuffer() : storage_(std::make_unique<Storage>()) {}

TransferBuffer::~TransferBuffer() = default;

bool TransferBuffer::fill_from(Socket& socket) {
  std::error_code error;
  const std::size_t size = socket.read_some(asio::buffer(storage_->bytes), error);
  if (error == asio::error::eof) return false;
  storage_->start = 0;
  held_ = took_place(error) ? size : 0;
  return true;
}

bool TransferBuffer::drain_to(Socket& socket) {
  std::error_code error;
  const std::size_t size = socket.write_some(asio::buffer(&storage_->bytes[storage_->start], held_), error);
  if (!took_place(error)) return false;
  storage_->start += size;
  held_ -= size;
  return true;
}

}  // namespace dshc::proxy
