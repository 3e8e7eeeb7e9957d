// The certificate authority of one run. It signs the certificates that the proxy shows to the command where
// it intercepts TLS.
#pragma once

#include <map>

#include "runtime/proxy/credentials/openssl.hpp"

namespace dshc::proxy {

/// Its keys exist only in this process's memory. Methods throw Failure.
class Authority {
 public:
  Authority();

  /// Its own certificate, in PEM form.
  [[nodiscard]] std::string certificate() const;
  /// Gives `connection` a certificate for `host`, a name or an address without brackets, and the key to it.
  void certify(SSL& connection, const std::string& host);

 private:
  Owned<EVP_PKEY> key_;
  Owned<X509> certificate_;
  /// The one key that all hosts share, and their certificates. Each is made when it is first needed.
  Owned<EVP_PKEY> hosts_key_;
  std::map<std::string, Owned<X509>> issued_;
};

}  // namespace dshc::proxy
