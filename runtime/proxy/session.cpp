#include "runtime/proxy/session.hpp"

#include "runtime/proxy/credentials/exchange.hpp"
#include "runtime/proxy/http.hpp"
#include "runtime/proxy/socks.hpp"

namespace dshc::proxy {
namespace {

constexpr std::size_t kMostConnections = 2048;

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
    self->deadline_.emplace(self->client_, self->shared_.settings.timeout);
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
    if (what == Back::kResponse) co_await self->forward_response_head();
    co_await pump(self->server_, self->client_, self->shared_.buffers, self->progress_);
    if (what == Back::kFromSandbox) self->sending_.reset();
  }

  void start_back(Back what) {
    asio::co_spawn(client_.get_executor(), pump_back(shared_from_this(), what), asio::detached);
  }

  /// Resets both sockets once no bytes have moved for a while. A client that has finished sending may be gone
  /// altogether, and a silent server would then hold the session for ever.
  void close_when_idle() {
    idle_.expires_after(std::chrono::seconds(shared_.settings.idle_timeout()));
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

  /// The origin of a credential that is at `destination`, or null.
  [[nodiscard]] const WebOrigin* origin_at(const Destination& destination) const {
    for (const runtime::HeldKey& held : shared_.settings.options.keys) {
      for (const WebOrigin& origin : held.origins) {
        if (origin.is_at(destination.text())) return &origin;
      }
    }
    return nullptr;
  }

  /// Connects `server_` so that it carries bytes straight to `destination`. For a credential's origin, the
  /// host is dialled as the policy spells it and not as the client does, so that the key can go nowhere else.
  Task<> dial_through(Destination destination) {
    origin_ = origin_at(destination);
    if (origin_ != nullptr) destination = {origin_->host, origin_->port};
    Route route = co_await shared_.dialler.dial(destination, true);
    server_ = std::move(route.socket);
  }

  static Task<> pass_replies(std::shared_ptr<Session> self) { co_await self->exchange_->pass_replies(); }

  /// After dial_through(), serves the connection to its end.
  Task<> carry() {
    if (origin_ == nullptr) co_return co_await tunnel();
    exchange_ = std::make_unique<Exchange>(*origin_, shared_.settings, shared_.tls.get(), client_, server_,
                                           progress_);
    const std::function<void()> start_replies = [this] {
      asio::co_spawn(client_.get_executor(), pass_replies(shared_from_this()), asio::detached);
    };
    co_await exchange_->pass_requests(std::exchange(input_, {}), start_replies);
    sending_.reset();
    close_when_idle();
  }

  /// Serves a client that speaks no proxy protocol, by the address that it has connected to.
  Task<> relay(bool incoming) {
    // This client speaks no protocol in which a refusal could be put. Setting a zero linger time makes the
    // socket reset if the dialling below throws.
    client_.set_option(Socket::linger(true, 0));
    const SocketAddress local = reached_by(client_.local_endpoint());
    const Destination destination = shared_.stand_ins.destination_at(local);
    const bool is_localhost = destination.host == "127.0.0.1" || destination.host == "[::1]";
    if (incoming) {
      Route route = co_await shared_.dialler.relay_in(local, reached_by(client_.remote_endpoint()));
      server_ = std::move(route.socket);
    } else if (is_localhost && origin_at(destination) == nullptr) {
      Route route = co_await shared_.dialler.relay_out(local);
      server_ = std::move(route.socket);
    } else {
      try {
        co_await dial_through(destination);
      } catch (const BadRequest& bad) {
        shared_.settings.report(
            {destination.text(), bad.status == 403, bad.status == 403 ? bad.help() : bad.message()});
        throw;
      }
    }
    client_.set_option(Socket::linger(false, 0));
    if (incoming) co_return co_await tunnel(true);
    co_await carry();
  }

  /// Passes on the head of the response, changed to say that the connection will close, and any informational
  /// responses before it. Bytes that are not HTTP are passed on unchanged. Returns whether the server has
  /// switched protocols.
  Task<bool> forward_response_head() {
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
    co_return status == 101;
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
      co_await dial_through(request->destination);
      co_await write_all(client_, socks::reply(code));
    } catch (const BadRequest& bad) {
      code = bad.status == 502 ? socks::kUnreachable : socks::kNotAllowed;
    }
    if (code != socks::kSucceeded) co_await send_and_close(client_, socks::reply(code));
    co_await carry();
  }

  Task<> speak_http() {
    HttpMessage request(HttpMessage::kRequest);
    while (!request.take_head(input_)) co_await read_more(client_, input_);
    deadline_.reset();
    const Url url = requested_url(request.head());
    if (request.head().method == "CONNECT") {
      co_await dial_through(url.destination);
      co_await write_all(client_, "HTTP/1.1 200 Connection established\r\n\r\n");
      co_return co_await carry();
    }
    HttpHead head = forwarded(request.head(), url);
    if (const WebOrigin* origin = origin_at(url.destination); origin != nullptr && !origin->has_tls) {
      co_await dial_through(url.destination);
      input_.insert(0, head.text());
      co_return co_await carry();
    }
    const bool is_upgrade = head.asks_for_upgrade();
    Route route = co_await shared_.dialler.dial(url.destination, is_upgrade);
    server_ = std::move(route.socket);
    if (route.upstream != nullptr) {
      head.target.insert(0, "http://" + route.authority);
      head = authorized(head, route.upstream->authorization);
    }
    co_await write_all(server_, head.text());
    if (!is_upgrade) start_back(Back::kResponse);
    co_await forward_body(request);
    if (is_upgrade) {
      // Become a tunnel only if the server agrees to the upgrade. Otherwise the next bytes from the client
      // would be a second HTTP request, which the policy has not been asked about.
      deadline_.emplace(server_, shared_.settings.idle_timeout());
      const bool switched = co_await forward_response_head();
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

  Task<> forward_body(HttpMessage& request) {
    std::error_code error;
    try {
      for (;;) {
        const std::string part = request.framed(request.take_body(input_));
        // A failed write is not fatal: a server may answer and stop reading before the body ends, and that
        // answer should still reach the client.
        co_await asio::async_write(server_, asio::buffer(part),
                                   asio::redirect_error(asio::use_awaitable, error));
        if (error || request.is_complete()) co_return;
        const Deadline deadline(client_, shared_.settings.idle_timeout());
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
  /// Both are set if the connection is to a credential's origin.
  const WebOrigin* origin_ = nullptr;
  std::unique_ptr<Exchange> exchange_;
  std::string input_;
  std::size_t progress_ = 0;
  asio::steady_timer idle_{client_.get_executor()};
};

}  // namespace

Task<bool> accept_client(Shared& shared, Listener& listener, Entrance entrance) {
  while (listener.is_open()) {
    if (shared.sessions < kMostConnections) {
      std::error_code error;
      Socket client = co_await listener.async_accept(asio::redirect_error(asio::use_awaitable, error));
      if (!error) {
        asio::co_spawn(listener.get_executor(),
                       Session::run(std::make_shared<Session>(shared, std::move(client)), entrance),
                       asio::detached);
        co_return true;
      }
      if (!listener.is_open()) break;
    }
    // At the limit on connections, or when out of descriptors, accept nothing for a while. New clients wait
    // in the kernel's queue.
    co_await pause_for(std::chrono::milliseconds(20));
  }
  co_return false;
}

}  // namespace dshc::proxy
