#include "runtime/proxy/credentials/authority.hpp"

#include <openssl/rand.h>

#include <vector>

#include "compiler/items/ip_address.hpp"

namespace dshc::proxy {
namespace {

/// Each is a number and a value, as x509v3_config(5) spells it.
using Extensions = std::vector<std::pair<int, std::string>>;

Owned<EVP_PKEY> new_key() { return owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")); }

/// A certificate for `key` that `issuer` signs with `issuers_key`. With no issuer, it signs itself.
Owned<X509> signed_certificate(const std::string& name, EVP_PKEY& key, const Extensions& extensions,
                               X509* issuer, EVP_PKEY& issuers_key) {
  constexpr long kDay = 24L * 60 * 60;
  Owned<X509> certificate = owned(X509_new());
  X509* made = certificate.get();
  if (issuer == nullptr) issuer = made;
  std::uint64_t serial = 0;
  require_openssl(
      RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial) == 1 &&
      X509_set_version(made, X509_VERSION_3) == 1 &&
      X509_gmtime_adj(X509_getm_notBefore(made), -kDay) != nullptr &&
      X509_gmtime_adj(X509_getm_notAfter(made), 365 * kDay) != nullptr &&
      X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_commonName, MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
      X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 && X509_set_pubkey(made, &key) == 1);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [number, value] : extensions) {
    const Owned<X509_EXTENSION> extension =
        owned(X509V3_EXT_conf_nid(nullptr, &context, number, value.c_str()));
    require_openssl(X509_add_ext(made, extension.get(), -1) == 1);
  }
  require_openssl(X509_sign(made, &issuers_key, EVP_sha256()) > 0);
  return certificate;
}

}  // namespace

Authority::Authority() {
  start_openssl();
  key_ = new_key();
  certificate_ = signed_certificate("dshc authority for one run", *key_,
                                    {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                     {NID_key_usage, "critical,keyCertSign"},
                                     {NID_subject_key_identifier, "hash"}},
                                    nullptr, *key_);
}

std::string Authority::certificate() const {
  const Owned<BIO> text = owned(BIO_new(BIO_s_mem()));
  require_openssl(PEM_write_bio_X509(text.get(), certificate_.get()) == 1);
  std::string pem(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

void Authority::certify(SSL& connection, const std::string& host) {
  if (!hosts_key_) hosts_key_ = new_key();
  Owned<X509>& issued = issued_[host];
  if (!issued) {
    const bool is_address = parse_ipv4(host) || parse_ipv6(host);
    issued = signed_certificate("dshc proxy", *hosts_key_,
                                {{NID_subject_alt_name, (is_address ? "IP:" : "DNS:") + host},
                                 {NID_basic_constraints, "critical,CA:FALSE"},
                                 {NID_key_usage, "critical,digitalSignature"},
                                 {NID_ext_key_usage, "serverAuth"},
                                 {NID_authority_key_identifier, "keyid"}},
                                certificate_.get(), *key_);
  }
  require_openssl(SSL_use_certificate(&connection, issued.get()) == 1 &&
                  SSL_use_PrivateKey(&connection, hosts_key_.get()) == 1);
}

}  // namespace dshc::proxy
