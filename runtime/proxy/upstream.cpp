#include "runtime/proxy/upstream.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/proxy/http.hpp"

namespace dshc::proxy {
namespace {

/// The name and value of the first of `names` that is set and not empty, trying each in lower and then upper
/// case. Both are empty if there is none.
std::pair<std::string, std::string> first_set(const Environment& caller,
                                              const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const std::string& spelling : {name, upper_case(name)}) {
      if (const auto found = caller.find(spelling); found != caller.end() && !found->second.empty())
        return *found;
    }
  }
  return {};
}

std::optional<Upstream> upstream_from(const Environment& caller, const std::vector<std::string>& names) {
  const auto [name, value] = first_set(caller, names);
  if (value.empty()) return std::nullopt;
  const auto url = parse_url(value.find("://") == std::string::npos ? "http://" + value : value);
  // The message does not show the value, because it may contain a password.
  if (!url || url->scheme != "http")
    throw Failure(sformat("`{}` does not name a proxy that dshc can use", name),
                  "give it as `http://HOST:PORT`, or unset it");
  return Upstream{{url->destination.host, url->destination.port == 0 ? 80 : url->destination.port},
                  authorization_for(*url)};
}

/// The endpoints that one entry of no_proxy covers: a domain with its subdomains, an address, or an address
/// block. An entry that cannot be parsed is ignored, as other clients ignore it.
Set exempted(std::string entry) {
  std::erase(entry, ' ');
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (entry.starts_with('.')) entry.erase(0, 1);
  if (std::ranges::count(entry, ':') > 1) entry = bracketed(entry);
  Set set;
  for (const std::string& spelling : {entry, "*." + entry}) {
    try {
      set = set | parse_endpoint(spelling);
    } catch (const BadItem&) {
      break;
    }
  }
  return set;
}

}  // namespace

Upstreams::Upstreams(const Environment& caller)
    : plain_(upstream_from(caller, {"http_proxy", "all_proxy"})),
      tunnels_(upstream_from(caller, {"https_proxy", "all_proxy", "http_proxy"})) {
  if (!any()) return;
  direct_ = loopback(Protocol::kTcp);
  for (const std::string& entry : split(first_set(caller, {"no_proxy"}).second, ','))
    direct_ = direct_ | exempted(entry);
}

bool Upstreams::includes_loopback_port(unsigned port) const {
  return std::ranges::any_of(std::array{&plain_, &tunnels_}, [&](const auto* each) {
    return *each && (*each)->server.port == port &&
           std::ranges::count(std::array{"localhost", "127.0.0.1", "[::1]"}, (*each)->server.host) != 0;
  });
}

const Upstream* Upstreams::choose(const std::string& subject, bool tunnel) const {
  const std::optional<Upstream>& chosen = tunnel ? tunnels_ : plain_;
  return chosen && !direct_.contains(subject) ? &*chosen : nullptr;
}

}  // namespace dshc::proxy
