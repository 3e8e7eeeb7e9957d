#include "runtime/platform/linux/splice.hpp"

#include <fcntl.h>

#include <array>
#include <optional>

namespace dshc::runtime {
namespace {

constexpr int kPipeBytes = 1 << 20;

/// The number of bytes that were moved, or nothing if the call would have had to wait.
std::optional<std::size_t> move_bytes(int from, int to, std::size_t most) {
  const ssize_t moved = splice(from, nullptr, to, nullptr, most, SPLICE_F_NONBLOCK);
  if (moved < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  return static_cast<std::size_t>(checked(moved));
}

}  // namespace

SplicePipe::SplicePipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC));
  reader_ = Descriptor(ends[0]);
  writer_ = Descriptor(ends[1]);
  // This fails past the user's quota. The pipe then keeps its default size, which is only slower.
  fcntl(writer_.get(), F_SETPIPE_SZ, kPipeBytes);
}

bool SplicePipe::fill_from(int socket) {
  const auto moved = move_bytes(socket, writer_.get(), kPipeBytes);
  held_ += moved.value_or(0);
  return !moved || *moved != 0;
}

bool SplicePipe::drain_to(int socket) {
  const auto moved = move_bytes(reader_.get(), socket, held_);
  held_ -= moved.value_or(0);
  return moved.has_value();
}

SplicePipe PipePool::take() {
  if (spare_.empty()) return {};
  SplicePipe pipe = std::move(spare_.back());
  spare_.pop_back();
  return pipe;
}

void PipePool::give_back(SplicePipe pipe) {
  constexpr std::size_t kMostSpare = 8;
  // A pipe that still holds bytes would leak them into another connection.
  if (pipe.empty() && spare_.size() < kMostSpare) spare_.push_back(std::move(pipe));
}

}  // namespace dshc::runtime
