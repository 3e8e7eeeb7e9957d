#include "driver/launch/roots.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// Where Debian, Fedora, SUSE, and macOS and Alpine keep all their roots.
constexpr std::array kSystemBundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

bool is_regular_file(const Host& host, const std::string& path) {
  return host.status(path, LastLink::kFollow).is_regular;
}

/// Only the certificates, since the command will read them, and such a file may hold a private key too.
std::string certificates_in(const Host& host, const std::string& path) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  const std::string text = is_regular_file(host, path) ? host.read(path, ReadRule::kRegularFile).bytes : "";
  std::string certificates;
  for (std::size_t begin = 0; (begin = text.find(kBegin, begin)) != std::string::npos; ++begin) {
    const std::size_t end = text.find("-----", begin + kBegin.size());
    if (end != std::string::npos && text.compare(end, kEnd.size(), kEnd) == 0)
      certificates.append(text, begin, end + kEnd.size() - begin).append("\n");
  }
  return certificates;
}

/// The absolute paths in those of `variables` that name a file of authorities.
std::vector<std::string> named_files(const Host& host, const Environment& variables) {
  std::vector<std::string> paths;
  for (const auto& [name, value] : variables) {
    const auto is_name = [&wanted = name](const char* each) { return wanted == each; };
    if (!value.empty() && (std::ranges::any_of(runtime::kTrustVariables, is_name) ||
                           std::ranges::any_of(runtime::kFurtherTrustVariables, is_name)))
      add_once(paths, absolute_path(host, value));
  }
  return paths;
}

}  // namespace

FoundRoots find_roots(const Host& host, const EffectivePolicy& effective, const Environment& caller) {
  FoundRoots found{{}, named_files(host, caller)};
  runtime::TrustedRoots& roots = found.roots;
  for (const char* bundle : kSystemBundles) {
    if (roots.system_file.empty() && is_regular_file(host, bundle))
      roots.system_file = host.real_path(bundle);
  }
  if (!roots.system_file.empty()) roots.of_system = certificates_in(host, roots.system_file);
  for (const std::string& path : found.paths) {
    if (const std::string named = certificates_in(host, path); named != roots.of_system)
      roots.of_caller += named;
  }
  for (const std::string& path : named_files(host, filtered_environment(effective, {})))
    roots.of_policy += certificates_in(host, path);
  for (const std::string& directory :
       split(caller.contains("SSL_CERT_DIR") ? caller.at("SSL_CERT_DIR") : "", ':')) {
    if (!directory.empty())
      found.paths.push_back(roots.directories.emplace_back(absolute_path(host, directory)));
  }
  if (!roots.system_file.empty()) found.paths.push_back(roots.system_file);
  return found;
}

}  // namespace dshc::driver
