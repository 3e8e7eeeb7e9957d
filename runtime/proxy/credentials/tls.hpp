// The two sides of an intercepted TLS connection: the proxy is a server to the command, and a client to the
// real server.
#pragma once

#include "runtime/launch/credentials.hpp"
#include "runtime/proxy/credentials/authority.hpp"

namespace dshc::proxy {

/// Only the authority is made at once. The rest waits for the first connection. Methods throw Failure.
class Tls {
 public:
  /// `roots` must outlive this object.
  explicit Tls(const runtime::TrustedRoots& roots) : roots_(roots) {}
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;

  [[nodiscard]] const Authority& authority() const { return authority_; }

  /// Each returns a connection that has no socket yet, and offers only HTTP/1.1.
  Owned<SSL> serving(const WebOrigin& origin);
  /// The handshake fails unless the server has a certificate for the origin's host, from a trusted root.
  Owned<SSL> verifying(const WebOrigin& origin);

 private:
  static int verify(X509_STORE_CTX* chain, void* self);
  void trust_issuers_of(X509& certificate);

  const runtime::TrustedRoots& roots_;
  Authority authority_;
  Owned<SSL_CTX> server_;
  Owned<SSL_CTX> client_;
  /// In DER form, the roots that `client_` has not been given yet.
  std::vector<std::string> unparsed_roots_;
};

}  // namespace dshc::proxy
