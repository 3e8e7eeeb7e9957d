// One side of a connection whose HTTP the proxy reads: a socket, with or without TLS on it.
#pragma once

#include "runtime/proxy/asio.hpp"
// This has to follow asio.hpp, which on Windows brings the system's headers in their right order.
#include "runtime/proxy/credentials/openssl.hpp"

namespace dshc::proxy {

/// One coroutine may read while another writes. Methods throw std::system_error if the socket fails, and
/// Failure if TLS does.
class Stream {
 public:
  /// `socket` must be connected, and outlive the stream.
  explicit Stream(Socket& socket);

  /// Makes the handshake. `early` is what has been read from the socket already.
  Task<> start_tls(Owned<SSL> connection, std::string early = "");

  /// Appends what arrives next to `input`. Returns false at the end of the stream.
  Task<bool> read_more(std::string& input);
  /// After the end of the stream: whether it came without a TLS close_notify, so that someone on the way may
  /// have cut it short.
  [[nodiscard]] bool was_cut() const { return was_cut_; }

  Task<> write(std::string bytes);
  /// Shuts down sending. It first sends a TLS close_notify, unless `is_cut`, which lets the peer see that the
  /// stream is incomplete. Never throws.
  void finish(bool is_cut = false);

 private:
  /// Repeats a call of OpenSSL's until it need not wait. Returns its result, or 0 at the end of the stream.
  Task<int> drive(std::function<int()> call);

  Socket& socket_;
  Owned<SSL> tls_;
  /// Whether TLS still reads from the `early` bytes, and not from the socket.
  bool reads_early_ = false;
  bool was_cut_ = false;
};

}  // namespace dshc::proxy
