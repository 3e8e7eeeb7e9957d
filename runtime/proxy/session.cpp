#include "runtime/proxy/session.hpp"

#include "runtime/proxy/http.hpp"
#include "runtime/proxy/socks.hpp"

namespace dshc::proxy {
namespace {

/// One client's connection. A coroutine for each direction shares the session, which lives until both have
/// ended. An exception ends only the direction in which it is thrown.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Shared& shared, Socket client)
      : shared_(shared), client_(std::move(client)), server_(client_.get_executor()) {}

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// If the sandbox has not finished sending, the server is reset, so that it does not take a part for the
  /// whole.
  ~Session() {
    if (sending_) reset(server_);
  }

  static Task<> run(std::shared_ptr<Session> self, Entrance entrance) {
    if (entrance != Entrance::kProxy) co_return co_await self->relay(entrance == Entrance::kToSandbox);
    self->deadline_.emplace(self->client_, self->shared_.timeout);
    co_await read_more(self->client_, self->input_);
    if (self->input_.front() == socks::kVersion) co_return co_await self->speak_socks();
    std::string refusal;
    try {
      co_return co_await self->speak_http();
    } catch (const BadRequest& bad) {
      refusal = http_response(bad.status, bad.message());
    }
    self->sending_.reset();
    co_await send_and_close(self->client_, refusal);
  }

 private:
  /// What flows from the server back to the client: plain bytes, plain bytes from a server in the sandbox, or
  /// an HTTP response whose head has to be rewritten.
  enum class Back { kBytes, kFromSandbox, kResponse };

  static Task<> pump_back(std::shared_ptr<Session> self, Back what) {
    if (what == Back::kResponse) co_await self->forward_response_head(false);
    co_await pump(self->server_, self->client_, self->shared_.buffers, self->progress_);
    if (what == Back::kFromSandbox) self->sending_.reset();
  }

  void start_back(Back what) {
    asio::co_spawn(client_.get_executor(), pump_back(shared_from_this(), what), asio::detached);
  }

  /// Resets both sockets once no bytes have moved for a while. A client that has finished sending may be gone
  /// altogether, and a silent server would then hold the session for ever.
  void close_when_idle() {
    idle_.expires_after(std::chrono::seconds(6 * shared_.timeout));
    idle_.async_wait([weak = weak_from_this(), seen = progress_](std::error_code error) {
      const auto self = error ? nullptr : weak.lock();
      if (!self) return;
      if (self->progress_ != seen) return self->close_when_idle();
      reset(self->client_);
      reset(self->server_);
    });
  }

  Task<> tunnel(bool incoming = false) {
    start_back(incoming ? Back::kFromSandbox : Back::kBytes);
    co_await write_all(server_, std::exchange(input_, {}));
    co_await pump(client_, server_, shared_.buffers, progress_);
    if (!incoming) sending_.reset();
    close_when_idle();
  }

  /// Connects a client that speaks no proxy protocol to the same port on the other side of the sandbox's
  /// boundary.
  Task<> relay(bool incoming) {
    // This client speaks no protocol in which a refusal could be put. Setting a zero linger time makes the
    // socket reset if the relay below throws.
    client_.set_option(Socket::linger(true, 0));
    Route route = co_await shared_.dialler.relay(client_.local_endpoint(), incoming);
    client_.set_option(Socket::linger(false, 0));
    server_ = std::move(route.socket);
    co_await tunnel(incoming);
  }

  /// Passes on the head of the response, changed to say that the connection will close, and any informational
  /// responses before it. Bytes that are not HTTP are passed on unchanged. Returns whether the server has
  /// switched protocols, if `may_switch`.
  Task<bool> forward_response_head(bool may_switch) {
    std::string bytes;
    unsigned status = 100;
    try {
      while (status / 100 == 1 && status != 101) {
        while (bytes.find("\r\n\r\n") == std::string::npos && bytes.size() < kMostHeadBytes &&
               std::string_view("HTTP/").starts_with(bytes.substr(0, 5)))
          co_await read_more(server_, bytes);
        const std::size_t end = bytes.find("\r\n\r\n");
        const std::string head = end == std::string::npos ? "" : bytes.substr(0, end + 4);
        status = head.empty() ? 0 : http_status_of(head);
        if (status == 0) break;
        bytes.erase(0, head.size());
        const std::string passed = status / 100 == 1 ? head : with_connection_close(head);
        co_await write_all(client_, passed);
      }
    } catch (const std::system_error& error) {
      if (error.code() != asio::error::eof) reset(client_);
    }
    co_await write_all(client_, bytes);
    co_return may_switch&& status == 101;
  }

  Task<> speak_socks() {
    std::optional<std::string> answer;
    while (!(answer = socks::take_greeting(input_))) co_await read_more(client_, input_);
    if (answer->back() != 0) co_await send_and_close(client_, *answer);
    co_await write_all(client_, *answer);
    std::optional<socks::Request> request;
    while (!(request = socks::take_request(input_))) co_await read_more(client_, input_);
    deadline_.reset();
    if (request->fault != socks::kSucceeded) co_await send_and_close(client_, socks::reply(request->fault));
    socks::Reply code = socks::kSucceeded;
    try {
      Route route = co_await shared_.dialler.dial(request->destination, true);
      server_ = std::move(route.socket);
      co_await write_all(client_, socks::reply(code));
    } catch (const BadRequest& bad) {
      code = bad.status == 502 ? socks::kUnreachable : socks::kNotAllowed;
    }
    if (code != socks::kSucceeded) co_await send_and_close(client_, socks::reply(code));
    co_await tunnel();
  }

  Task<> speak_http() {
    HttpRequest request;
    for (input_.erase(0, request.read(input_)); !request.has_head(); input_.erase(0, request.read(input_)))
      co_await read_more(client_, input_);
    deadline_.reset();
    Route route = co_await shared_.dialler.dial(request.destination(), request.is_tunnel());
    server_ = std::move(route.socket);
    if (request.is_connect()) {
      co_await write_all(client_, "HTTP/1.1 200 Connection established\r\n\r\n");
      co_return co_await tunnel();
    }
    const std::string head = route.upstream != nullptr
                                 ? request.forwarded(route.authority, route.upstream->headers)
                                 : request.forwarded();
    co_await write_all(server_, head);
    if (!request.is_tunnel()) start_back(Back::kResponse);
    co_await forward_body(request);
    if (request.is_tunnel()) {
      // Become a tunnel only if the server agrees to the upgrade. Otherwise the next bytes from the client
      // would be a second HTTP request, which the policy has not been asked about.
      deadline_.emplace(server_, 6 * shared_.timeout);
      const bool switched = co_await forward_response_head(true);
      deadline_.reset();
      if (switched) co_return co_await tunnel();
      start_back(Back::kBytes);
    }
    sending_.reset();
    // The client will now either close or send a second request, which is not served. In both cases the
    // server is told that nothing more is coming.
    std::error_code ignored;
    if (input_.empty())
      co_await client_.async_wait(Socket::wait_read, asio::redirect_error(asio::use_awaitable, ignored));
    server_.shutdown(Socket::shutdown_send, ignored);
    close_when_idle();
  }

  Task<> forward_body(HttpRequest& request) {
    std::error_code error;
    try {
      for (;;) {
        const std::string part = input_.substr(0, request.read(input_));
        input_.erase(0, part.size());
        // A failed write is not fatal: a server may answer and stop reading before the body ends, and that
        // answer should still reach the client.
        co_await asio::async_write(server_, asio::buffer(part),
                                   asio::redirect_error(asio::use_awaitable, error));
        if (error || request.is_complete()) co_return;
        const Deadline deadline(client_, 6 * shared_.timeout);
        co_await read_more(client_, input_);
      }
    } catch (...) {
      reset(server_);
      client_.close(error);
      throw;
    }
  }

  Shared& shared_;
  Counted counted_{shared_.sessions};
  std::optional<Counted> sending_{std::in_place, shared_.sending};
  Socket client_;
  Socket server_;
  std::optional<Deadline> deadline_;
  std::string input_;
  std::size_t progress_ = 0;
  asio::steady_timer idle_{client_.get_executor()};
};

}  // namespace

void start_session(Shared& shared, Socket client, Entrance entrance) {
  const auto executor = client.get_executor();
  asio::co_spawn(executor, Session::run(std::make_shared<Session>(shared, std::move(client)), entrance),
                 asio::detached);
}

}  // namespace dshc::proxy
