// The proxy's socket operations, as Asio coroutines.
#pragma once

#include "runtime/proxy/transfer_buffer.hpp"

namespace dshc::proxy {

/// Adds one to a counter for as long as it lives.
class Counted {
 public:
  explicit Counted(std::size_t& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  std::size_t& count_;
};

/// A timeout: closes `stream` after some seconds, which fails any operation that waits on it. Destroying the
/// deadline cancels that.
class Deadline {
 public:
  template <typename Closable>
  Deadline(Closable& stream, unsigned seconds)
      : timer_(stream.get_executor(), std::chrono::seconds(seconds)) {
    timer_.async_wait([&stream, armed = std::weak_ptr(armed_)](std::error_code error) {
      if (!error && !armed.expired()) stream.close(error);
    });
  }

 private:
  asio::steady_timer timer_;
  std::shared_ptr<bool> armed_ = std::make_shared<bool>();
};

Task<> pause_for(std::chrono::milliseconds time);

/// Waits for bytes from the socket, and appends them to `input`.
Task<> read_more(Socket& from, std::string& input);
Task<> write_all(Socket& to, std::string bytes);

/// Closes the socket with a TCP reset, so that the peer sees a failure and does not take the bytes that it
/// has received for the whole stream.
void reset(Socket& socket);

/// Copies bytes until `from` ends, and then shuts down sending on `to`. `progress` grows whenever bytes move.
/// This does not throw: if reading fails, both sockets are reset.
Task<> pump(Socket& from, Socket& to, BufferPool& buffers, std::size_t& progress);

/// Sends a last message, and discards what the client still sends. Closing at once would reset a client that
/// is still writing, before it could read the message. This always ends by throwing, when the client has
/// closed or a second has passed.
Task<> send_and_close(Socket& to, std::string bytes);

}  // namespace dshc::proxy
