// The proxy that enforces a policy's host rules: it dials only the endpoints that the policy allows. It looks
// inside TLS only to add a credential.
#pragma once

#include "runtime/proxy/session.hpp"

namespace dshc::proxy {

class Server {
 public:
  /// `effective` must outlive the server. Throws Failure.
  Server(const EffectivePolicy& effective, Settings settings);

  /// The certificate that clients have to trust where TLS is intercepted, in PEM form; "" if no credential
  /// needs that.
  [[nodiscard]] std::string authority() const;

  /// Listens on `port` at each of the numeric `addresses`, and returns the port, which for 0 is any free one.
  /// An IPv6 address that the machine lacks is passed over. Throws SystemError, and then listens
  /// at none of them.
  unsigned listen(Entrance entrance, const std::vector<std::string>& addresses, unsigned port);

  /// Answers clients until stop() is called.
  void serve();
  void stop() { stopped_ = true; }
  /// After serve(): passes on the bytes that the sandbox had already sent. If a server has not taken them all
  /// within the timeout, says so on standard error.
  void flush();

  /// For other work that is to be done while clients are answered. Running this takes the place of serve().
  asio::io_context& context() { return context_; }
  Shared& shared() { return shared_; }
  /// A listener in the network that `entrance` belongs to. It is not served yet.
  Listener open_listener(Entrance entrance, const SocketAddress& address, std::error_code& error);

 private:
  Settings settings_;
  /// This comes before the context, whose sessions use it until they are destroyed.
  Shared shared_;
  asio::io_context context_{1};
  bool stopped_ = false;
};

}  // namespace dshc::proxy
