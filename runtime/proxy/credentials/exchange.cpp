#include "runtime/proxy/credentials/exchange.hpp"

#include "grammar/support/text.hpp"
#include "runtime/proxy/credentials/rewriting.hpp"
#include "runtime/proxy/credentials/websocket.hpp"
#include "runtime/proxy/http.hpp"
#include "runtime/proxy/wire.hpp"

namespace dshc::proxy {
namespace {

/// Like Stream::read_more, where the stream must not end yet.
Task<> read_more_or_throw(Stream& stream, std::string& input) {
  const bool is_open = co_await stream.read_more(input);
  if (!is_open) throw_error_code(asio::error::eof);
}

}  // namespace

Exchange::Exchange(const WebOrigin& origin, const Settings& settings, Tls* tls, Socket& client,
                   Socket& server, std::size_t& progress)
    : origin_(origin),
      settings_(settings),
      tls_(tls),
      client_socket_(client),
      server_socket_(server),
      progress_(progress) {
  for (const runtime::HeldKey& held : settings.options.keys) {
    const auto is_this = [&](const WebOrigin& each) {
      return each.has_tls == origin.has_tls && each.subject() == origin.subject();
    };
    if (std::ranges::none_of(held.origins, is_this)) continue;
    keys_.push_back(held);
    scrubber_.add_key(held.key, held.placeholder);
  }
}

Task<> Exchange::pass_requests(std::string input, std::function<void()> start_replies) {
  std::string refusal;
  try {
    if (origin_.has_tls) co_await open_client_tls(std::exchange(input, {}));
    from_client_ = std::move(input);
    co_return co_await read_requests(start_replies);
  } catch (const BadRequest& bad) {
    if (awaited_.empty()) refusal = http_response(bad.status, bad.message());
  } catch (const std::exception&) {
    // The client has gone, or has broken off a request.
  }
  co_await end_with(refusal);
}

Task<> Exchange::open_client_tls(std::string early) {
  try {
    const Deadline deadline(client_socket_, settings_.timeout);
    co_await client_.start_tls(tls_->serving(origin_), std::move(early));
  } catch (const Failure& failure) {
    settings_.report(
        {origin_.authority(), false,
         sformat("a client has not accepted the TLS that dshc opens for the credential of {}: {}; it "
                 "needs HTTP/1.1, and has to trust $SSL_CERT_FILE",
                 origin_.url(), failure.message())});
    throw;
  }
}

Task<> Exchange::open_server_tls() {
  std::string problem = "it does not answer";
  try {
    const Deadline deadline(server_socket_, settings_.timeout);
    co_return co_await server_.start_tls(tls_->verifying(origin_));
  } catch (const Failure& failure) {
    problem = failure.message();
  } catch (const std::system_error&) {
    // The deadline has passed.
  }
  const std::string message = sformat("cannot verify {}, so it is sent no key: {}", origin_.url(), problem);
  settings_.report({origin_.authority(), false, message});
  throw BadRequest{502, message};
}

Task<> Exchange::read_requests(std::function<void()> start_replies) {
  for (;;) {
    if (from_client_.empty()) {
      const bool is_open = co_await client_.read_more(from_client_);
      if (!is_open) break;
    }
    if (is_websocket_) {
      co_await send_to_server(std::exchange(from_client_, {}));
    } else {
      co_await pass_request(start_replies);
    }
  }
  server_.finish();
}

Task<> Exchange::pass_request(std::function<void()> start_replies) {
  HttpMessage request(HttpMessage::kRequest);
  {
    const Deadline deadline(client_socket_, settings_.timeout);
    while (!request.take_head(from_client_)) co_await read_more_or_throw(client_, from_client_);
  }
  const HttpHead head = with_keys(request.head(), origin_, keys_, scrubber_);
  if (!std::exchange(has_sent_, true)) {
    if (origin_.has_tls) co_await open_server_tls();
    start_replies();
  }
  awaited_.push_back({head.method == "HEAD", head.asks_for_upgrade()});
  std::string bytes = head.text();
  if (!request.is_complete()) bytes += request.framed(request.take_body(from_client_));
  co_await send_to_server(std::move(bytes));
  while (!request.is_complete()) {
    co_await read_more_or_throw(client_, from_client_);
    co_await send_to_server(request.framed(request.take_body(from_client_)));
  }
}

Task<> Exchange::send_to_server(std::string bytes) {
  try {
    if (server_takes_more_) co_await server_.write(std::move(bytes));
  } catch (const std::exception&) {
    server_takes_more_ = false;
  }
}

Task<> Exchange::pass_replies() {
  std::string refusal;
  try {
    co_return co_await read_replies();
  } catch (const BadRequest& bad) {
    if (!is_within_reply_) refusal = http_response(502, sformat("from {}: {}", origin_.url(), bad.message()));
  } catch (const std::exception&) {
    // A reset tells the client that what it has is not the whole.
  }
  co_await end_with(refusal);
}

Task<> Exchange::read_replies() {
  for (bool is_open = true; is_open;) {
    if (from_server_.empty()) is_open = co_await server_.read_more(from_server_);
    // Drop a reply that no request waits for, such as one in which a server says why it closes an idle
    // connection.
    if (!is_open || awaited_.empty()) break;
    is_open = co_await pass_reply();
  }
  client_.finish(server_.was_cut());
}

Task<bool> Exchange::pass_reply() {
  const Awaited request = awaited_.front();
  HttpMessage reply(request.is_head ? HttpMessage::kResponseToHead : HttpMessage::kResponse);
  while (!reply.take_head(from_server_)) co_await read_more_or_throw(server_, from_server_);
  const unsigned status = reply.head().status;
  require_readable(reply.head(), !reply.is_complete(), request.is_upgrade);
  is_websocket_ = status == 101;
  is_within_reply_ = true;
  co_await send_to_client(scrubber_.scrubbed(reply.head().text()));
  if (is_websocket_) {
    co_await pass_websocket_frames();
    co_return false;
  }
  bool is_open = true;
  while (is_open && !reply.is_complete()) {
    const std::string part = reply.take_body(from_server_);
    co_await send_to_client(reply.framed(scrubber_.pass(part, reply.is_complete())));
    if (!reply.is_complete()) is_open = co_await server_.read_more(from_server_);
  }
  // A body that was cut short gets no end, so the client can tell.
  if (reply.ends_with_connection()) co_await send_to_client(scrubber_.pass("", true));
  is_within_reply_ = false;
  if (status / 100 != 1) awaited_.pop_front();
  co_return is_open;
}

Task<> Exchange::pass_websocket_frames() {
  WebsocketScrubber frames(scrubber_);
  for (bool is_open = true; is_open;) {
    co_await send_to_client(frames.pass(from_server_));
    is_open = co_await server_.read_more(from_server_);
  }
  if (frames.is_within_frame()) throw_error_code(asio::error::eof);
}

Task<> Exchange::send_to_client(std::string bytes) {
  co_await client_.write(std::move(bytes));
  ++progress_;
}

Task<> Exchange::end_with(std::string refusal) {
  if (std::exchange(has_ended_, true)) co_return;
  reset(server_socket_);
  try {
    if (!refusal.empty()) {
      const Deadline deadline(client_socket_, 1);
      co_await client_.write(refusal);
      client_.finish();
      // Closing at once would reset a client that is still writing, before it could read the refusal.
      std::string ignored;
      for (;; ignored.clear()) co_await read_more(client_socket_, ignored);
    }
  } catch (const std::exception&) {
    co_return;
  }
  reset(client_socket_);
}

}  // namespace dshc::proxy
