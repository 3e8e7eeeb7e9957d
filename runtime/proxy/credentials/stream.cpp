#include "runtime/proxy/credentials/stream.hpp"

#include "runtime/proxy/wire.hpp"

namespace dshc::proxy {

Stream::Stream(Socket& socket) : socket_(socket) {
  socket_.non_blocking(true);
  socket_.set_option(asio::ip::tcp::no_delay(true));
}

Task<int> Stream::drive(std::function<int()> call) {
  for (;;) {
    // OpenSSL has the socket's number, which may be another socket's once this one is closed.
    if (!socket_.is_open()) throw_error_code(asio::error::bad_descriptor);
    ERR_clear_error();
    const int result = call();
    const int error = SSL_get_error(tls_.get(), result);
    if (error == SSL_ERROR_NONE) co_return result;
    if (error == SSL_ERROR_ZERO_RETURN) co_return 0;
    if (error == SSL_ERROR_SSL &&
        ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_UNEXPECTED_EOF_WHILE_READING) {
      was_cut_ = true;
      co_return 0;
    }
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
      const long verdict = SSL_get_verify_result(tls_.get());
      throw Failure(verdict == X509_V_OK ? openssl_problem() : X509_verify_cert_error_string(verdict));
    }
    if (error == SSL_ERROR_WANT_READ && std::exchange(reads_early_, false))
      require_openssl(SSL_set_rfd(tls_.get(), static_cast<int>(socket_.native_handle())) == 1);
    const auto readiness = error == SSL_ERROR_WANT_READ ? Socket::wait_read : Socket::wait_write;
    co_await socket_.async_wait(readiness, asio::use_awaitable);
  }
}

Task<> Stream::start_tls(Owned<SSL> connection, std::string early) {
  tls_ = std::move(connection);
  require_openssl(SSL_set_fd(tls_.get(), static_cast<int>(socket_.native_handle())) == 1);
  reads_early_ = !early.empty();
  if (reads_early_) {
    SSL_set0_rbio(tls_.get(), owned(BIO_new(BIO_s_mem())).release());
    require_openssl(BIO_write(SSL_get_rbio(tls_.get()), early.data(), static_cast<int>(early.size())) > 0);
  }
  const std::function<int()> shake_hands = [this] { return SSL_do_handshake(tls_.get()); };
  const int result = co_await drive(shake_hands);
  if (result != 1) throw Failure("the connection has ended");
}

Task<bool> Stream::read_more(std::string& input) {
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): an idle connection should not touch this memory
  std::size_t size = 0;
  if (tls_) {
    // A fast stream never has to wait, and must not keep the other connections from their turn.
    co_await asio::post(socket_.get_executor(), asio::use_awaitable);
    const std::function<int()> read = [&] {
      return SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size()));
    };
    size = static_cast<std::size_t>(co_await drive(read));
  } else {
    std::error_code error;
    size = co_await socket_.async_read_some(asio::buffer(buffer),
                                            asio::redirect_error(asio::use_awaitable, error));
    if (error && error != asio::error::eof) throw_error_code(error);
  }
  input.append(buffer.data(), size);
  co_return size != 0;
}

Task<> Stream::write(std::string bytes) {
  if (!tls_) co_return co_await write_all(socket_, std::move(bytes));
  if (bytes.empty()) co_return;
  const std::function<int()> write_whole = [&] {
    return SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()));
  };
  const int written = co_await drive(write_whole);
  if (written == 0) throw_error_code(asio::error::broken_pipe);
}

void Stream::finish(bool is_cut) {
  if (tls_ && !is_cut && socket_.is_open()) SSL_shutdown(tls_.get());
  std::error_code ignored;
  socket_.shutdown(Socket::shutdown_send, ignored);
}

}  // namespace dshc::proxy
