// Ownership of OpenSSL's objects, and its errors as exceptions.
#pragma once

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>

#include "grammar/support/error.hpp"

namespace dshc::proxy {

struct FreeOpenssl {
  void operator()(BIO* each) const { BIO_free(each); }
  void operator()(EVP_PKEY* each) const { EVP_PKEY_free(each); }
  void operator()(SSL* each) const { SSL_free(each); }
  void operator()(SSL_CTX* each) const { SSL_CTX_free(each); }
  void operator()(X509* each) const { X509_free(each); }
  void operator()(X509_EXTENSION* each) const { X509_EXTENSION_free(each); }
};
template <typename Object>
using Owned = std::unique_ptr<Object, FreeOpenssl>;

/// OpenSSL's words for its latest error.
inline std::string openssl_problem() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  return reason != nullptr ? reason : "the connection has ended";
}

/// Throws Failure unless a call has `succeeded`.
inline void require_openssl(bool succeeded) {
  if (!succeeded) throw Failure("cannot set TLS up: " + openssl_problem());
}

/// Takes over a new object. Throws Failure if it is null.
template <typename Object>
Owned<Object> owned(Object* object) {
  require_openssl(object != nullptr);
  return Owned<Object>(object);
}

/// To be called before anything else. The machine's settings for OpenSSL are not read, since they belong to
/// its own version of the library, and may load modules.
inline void start_openssl() {
  require_openssl(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1);
}

}  // namespace dshc::proxy
