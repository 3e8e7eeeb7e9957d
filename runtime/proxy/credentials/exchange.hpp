// The requests and replies on one connection to a credential's origin. Keys go into the requests' headers,
// and are taken out of the replies. Both flow as they arrive, and a redirect is handed back like any reply.
#pragma once

#include <deque>

#include "runtime/proxy/credentials/scrubber.hpp"
#include "runtime/proxy/credentials/stream.hpp"
#include "runtime/proxy/credentials/tls.hpp"
#include "runtime/proxy/http_message.hpp"
#include "runtime/proxy/settings.hpp"

namespace dshc::proxy {

/// Each direction is a coroutine. Neither throws: on a failure the client gets an error status if it can be
/// given one, and otherwise both sockets are reset.
class Exchange {
 public:
  /// `server` is connected to `origin`. `tls` may be null if the origin has none. `progress` grows whenever
  /// a reply moves on. All of them must outlive the exchange.
  Exchange(const WebOrigin& origin, const Settings& settings, Tls* tls, Socket& client, Socket& server,
           std::size_t& progress);

  /// `input` is what has been read from the client already. `start_replies` is called before the first
  /// request is sent, and has to start pass_replies().
  Task<> pass_requests(std::string input, std::function<void()> start_replies);
  Task<> pass_replies();

 private:
  /// A request whose reply has not ended yet.
  struct Awaited {
    bool is_head;
    bool is_upgrade;
  };

  Task<> open_client_tls(std::string early);
  Task<> open_server_tls();
  Task<> read_requests(std::function<void()> start_replies);
  Task<> pass_request(std::function<void()> start_replies);
  /// A failed write is not fatal: a server may answer and stop reading before a body ends, and that answer
  /// should still reach the client.
  Task<> send_to_server(std::string bytes);

  Task<> read_replies();
  /// Returns false if the reply has ended the connection.
  Task<bool> pass_reply();
  Task<> pass_websocket_frames();
  Task<> send_to_client(std::string bytes);

  /// `refusal` is a response for the client, or "" if it cannot be given one.
  Task<> end_with(std::string refusal);

  const WebOrigin& origin_;
  const Settings& settings_;
  Tls* tls_;
  Socket& client_socket_;
  Socket& server_socket_;
  std::size_t& progress_;
  Stream client_{client_socket_};
  Stream server_{server_socket_};
  std::vector<runtime::HeldKey> keys_;
  Scrubber scrubber_;

  std::string from_client_;
  std::string from_server_;
  std::deque<Awaited> awaited_;
  bool has_sent_ = false;
  bool server_takes_more_ = true;
  /// Whether the client has been sent a part of a reply, and not yet its end.
  bool is_within_reply_ = false;
  bool is_websocket_ = false;
  bool has_ended_ = false;
};

}  // namespace dshc::proxy
