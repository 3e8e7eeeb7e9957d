#include "runtime/proxy/wire.hpp"

namespace dshc::proxy {

Task<> pause_for(std::chrono::milliseconds time) {
  const auto executor = co_await asio::this_coro::executor;
  asio::steady_timer timer(executor, time);
  co_await timer.async_wait(asio::use_awaitable);
}

Task<> read_more(Socket& from, std::string& input) {
  std::array<char, 8192> buffer{};
  const std::size_t size = co_await from.async_read_some(asio::buffer(buffer), asio::use_awaitable);
  input.append(buffer.data(), size);
}

Task<> write_all(Socket& to, std::string bytes) {
  if (!bytes.empty()) co_await asio::async_write(to, asio::buffer(bytes), asio::use_awaitable);
}

void reset(Socket& socket) {
  std::error_code ignored;
  socket.set_option(Socket::linger(true, 0), ignored);
  socket.close(ignored);
}

Task<> pump(Socket& from, Socket& to, BufferPool& buffers, std::size_t& progress) {
  std::error_code ignored;
  bool writing = false;
  try {
    from.non_blocking(true);
    to.non_blocking(true);
    to.set_option(asio::ip::tcp::no_delay(true), ignored);
    for (bool open = true; open;) {
      co_await from.async_wait(Socket::wait_read, asio::use_awaitable);
      std::unique_ptr<TransferBuffer> buffer = buffers.take();
      open = buffer->fill_from(from);
      writing = true;
      while (!buffer->empty()) {
        if (!buffer->drain_to(to)) co_await to.async_wait(Socket::wait_write, asio::use_awaitable);
        ++progress;
      }
      writing = false;
      buffers.give_back(std::move(buffer));
    }
    to.shutdown(Socket::shutdown_send, ignored);
  } catch (const std::exception&) {
    // If writing failed, the peer has stopped reading, but it may have answered first. Leave the sockets
    // open, so that the other direction can deliver that answer.
    if (writing) co_return;
    reset(from);
    reset(to);
  }
}

Task<> send_and_close(Socket& to, std::string bytes) {
  const Deadline deadline(to, 1);
  co_await write_all(to, bytes);
  to.shutdown(Socket::shutdown_send);
  for (;; bytes.clear()) co_await read_more(to, bytes);
}

}  // namespace dshc::proxy
