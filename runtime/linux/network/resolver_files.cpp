#include "runtime/linux/network/resolver_files.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <sstream>

#include "compiler/semantics/credential_uses.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/linux/network/routes.hpp"

namespace dshc::runtime {
namespace {

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// The sandbox's /etc/hosts. It keeps only the names of loopback addresses, so that programs ask dshc's name
/// server about the others. A credential's host is left out even then, since the proxy has to learn the name
/// that a program wants.
std::string hosts_inside(const std::string& of_host, const EffectivePolicy& effective) {
  std::set<std::string> left_to_proxy;
  for (const CredentialUse& use : credential_uses(effective)) left_to_proxy.insert(use.origin.host);
  left_to_proxy.erase("localhost");
  const std::string own_name = own_host_name();
  bool has_own_name = own_name.empty() || left_to_proxy.contains(fold_case(own_name));
  std::string text;
  for (const std::string& line : split(of_host, '\n')) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string address;
    if (!(words >> address) || (!address.starts_with("127.") && address != "::1")) continue;
    std::string names;
    for (std::string name; words >> name;) {
      if (!left_to_proxy.contains(fold_case(name))) names += " " + name;
      has_own_name |= name == own_name;
    }
    if (!names.empty()) text += sformat("{}{}\n", address, names);
  }
  // Java and others look the machine's own name up as they start.
  return has_own_name ? text : sformat("{}{} {}\n", text, kOwnIpv4Address, own_name);
}

std::string name_services_inside(const std::string& of_host) {
  std::string text = "hosts: files dns\n";
  for (const std::string& line : split(of_host, '\n')) {
    if (!line.starts_with("hosts")) text += line + "\n";
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> resolver_files(const FileView& view) {
  std::map<std::string, std::string> files;
  const auto replace = [&](const std::string& path,
                           const std::function<std::string(const std::string&)>& rewrite) {
    const std::string real = view.files->real_path("/", path);
    if (view.files->status(real).is_regular && access(real.c_str(), R_OK) == 0 &&
        view.effective.allowed(Axis::kRead).contains(real))
      files[real] = rewrite(view.files->host().read(real, ReadRule::kRegularFile).bytes);
  };
  // With no search list, the name server is asked for names as they were written. The proxy applies the
  // host's.
  replace("/etc/resolv.conf", [](const std::string& /*text*/) { return "nameserver 127.0.0.1\nsearch .\n"; });
  replace("/etc/hosts", [&](const std::string& text) { return hosts_inside(text, view.effective); });
  replace("/etc/nsswitch.conf", name_services_inside);
  return files;
}

}  // namespace dshc::runtime
