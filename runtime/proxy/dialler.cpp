#include "runtime/proxy/dialler.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/semantics/decision.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/proxy/http.hpp"
#include "runtime/proxy/name_lookup.hpp"

namespace dshc::proxy {
namespace {

/// The most name lookups that run at once.
constexpr unsigned kMostLookups = 16;
/// The most addresses that are kept for one name.
constexpr std::size_t kMostAddresses = 16;

std::string spelled(const SocketAddress& address) {
  return sformat("{}:{}", bracketed(address.address().to_string()), address.port());
}

std::string subject_of(const SocketAddress& address) { return endpoint_subject(spelled(address)); }

/// Parses `host` as an IP address; returns nothing if it is not one, or has a zone (`%`).
std::optional<SocketAddress> address_in(std::string host, unsigned port) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  std::error_code error;
  const asio::ip::address address = asio::ip::make_address(host, error);
  if (error || host.find('%') != std::string::npos) return std::nullopt;
  return reached_by({address, static_cast<std::uint16_t>(port)});
}

std::vector<SocketAddress> loopback_addresses(unsigned port) {
  return {*address_in("127.0.0.1", port), *address_in("::1", port)};
}

/// Both loopback addresses with the port of `local`, starting with its family. A relayed client's own
/// connection has already succeeded, so it will not fall back to the other family itself.
std::vector<SocketAddress> either_loopback(const SocketAddress& local) {
  std::vector<SocketAddress> addresses = loopback_addresses(local.port());
  if (local.address().is_v6()) std::ranges::reverse(addresses);
  return addresses;
}

bool is_localhost(const std::string& host) {
  return fold_case(host) == "localhost" || fold_case(host) == "localhost.";
}

/// Returns the destination as a subject if its host is a name, or "" if it is an IP address or `localhost`.
/// Throws BadRequest for anything else.
std::string name_in(const Destination& destination) {
  constexpr std::string_view kOfHosts =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:[]";
  try {
    if (destination.host.find_first_not_of(kOfHosts) == std::string::npos) {
      std::string subject = endpoint_subject(destination.text());
      if (is_named(subject)) return subject;
      if (is_localhost(destination.host) || address_in(destination.host, destination.port)) return "";
    }
  } catch (const BadItem& bad) {
    throw BadRequest{400, bad.message()};
  }
  throw BadRequest{400, "the host is neither a name nor an address"};
}

}  // namespace

SocketAddress reached_by(const SocketAddress& dialled) {
  asio::ip::address address = dialled.address();
  if (address.is_v6()) address = asio::ip::address_v6(address.to_v6().to_bytes());
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    address = make_address_v4(asio::ip::v4_mapped, address.to_v6());
  if (address.is_unspecified()) address = asio::ip::make_address(address.is_v4() ? "127.0.0.1" : "::1");
  return {address, dialled.port()};
}

Task<Dialler::Addresses> Dialler::look_up(Destination destination) {
  if (is_localhost(destination.host)) co_return loopback_addresses(destination.port);
  if (const auto address = address_in(destination.host, destination.port)) co_return Addresses(1, *address);
  while (lookups_ >= kMostLookups) co_await pause_for(std::chrono::milliseconds(5));
  const Counted running(lookups_);
  const std::vector<std::string> found = co_await look_up_name(destination.host, settings_.timeout);
  Addresses addresses;
  for (const std::string& text : found) {
    const auto address = address_in(text, destination.port);
    if (address && addresses.size() < kMostAddresses) add_once(addresses, *address);
  }
  co_return addresses;
}

Task<Socket> Dialler::connect(Addresses addresses, std::string what, SocketOpener open) {
  if (addresses.empty()) throw BadRequest{502, sformat("cannot reach {}: its name does not resolve", what)};
  if (!open) open = [](Socket& socket, const SocketAddress& address) { socket.open(address.protocol()); };
  try {
    co_return co_await connect_to_first(addresses, open, settings_.timeout);
  } catch (const std::system_error& error) {
    throw BadRequest{
        502, sformat("cannot reach {}: {}", what,
                     error.code() == asio::error::timed_out ? "it does not answer" : error.code().message())};
  }
}

Task<Route> Dialler::connect_upstream(const Upstream& upstream, std::string authority, bool tunnel) {
  const Addresses addresses = co_await look_up(upstream.server);
  Socket socket = co_await connect(addresses, "the upstream proxy", nullptr);
  if (!tunnel) co_return Route{std::move(socket), &upstream, authority};
  std::string head;
  try {
    // Allow three times the usual timeout, because the upstream proxy has to resolve the name and connect
    // before it can answer.
    const Deadline deadline(socket, 3 * settings_.timeout);
    co_await write_all(socket, connect_request(authority, upstream.authorization));
    // Read the response head one byte at a time, so as not to consume any of the tunnelled data that follows
    // it.
    for (char byte = 0; !head.ends_with("\n\r\n") && !head.ends_with("\n\n") && head.size() < kMostHeadBytes;
         head += byte)
      co_await asio::async_read(socket, asio::buffer(&byte, 1), asio::use_awaitable);
  } catch (const std::system_error&) {
    throw BadRequest{502, "the upstream proxy did not answer"};
  }
  const unsigned status = head.size() < kMostHeadBytes ? http_status_of(head) : 0;
  if (status / 100 != 2)
    throw BadRequest{502, sformat("the upstream proxy answered {} for {}", status, authority)};
  co_return Route{std::move(socket)};
}

void Dialler::record_decision(Connection connection, const Addresses& addresses,
                              std::string_view remark) const {
  for (const SocketAddress& address : addresses) connection.addresses.push_back(spelled(address));
  const bool recorded = !settings_.options.record || settings_.options.record(connection);
  if (!connection.allowed)
    throw BadRequest{403, connection_marker(mode_, connection.endpoint).append(remark), std::string(remark)};
  if (!recorded) throw BadRequest{503, "the connection cannot be recorded in the audit log"};
}

bool Dialler::could_admit(const Destination& destination) const {
  const std::string name = name_in(destination);
  return name.empty() ? filter_.admits("", endpoint_subject(destination.text())) : filter_.could_admit(name);
}

bool Dialler::could_admit_host(const std::string& host) const {
  if (name_in({host, 1}).empty()) throw BadRequest{400, "this is not a name"};
  return filter_.could_admit_host(host);
}

bool Dialler::has_consent(const Connection& connection) const {
  return !settings_.options.consent || settings_.options.consent(connection, settings_.pause);
}

void Dialler::record_refusal(const std::string& endpoint) const {
  if (settings_.options.record) settings_.options.record(Connection{endpoint});
  settings_.report({endpoint, true});
}

Task<Route> Dialler::dial(Destination destination, bool tunnel) {
  const std::string name = name_in(destination);
  Addresses addresses;
  // Do not resolve a name that no address could make allowed, because the lookup itself would leak the name.
  const bool admissible = name.empty() || filter_.could_admit(name);
  if (settings_.options.consent && !(could_admit(destination) && has_consent({destination.text()})))
    record_decision({destination.text()}, {});
  if (admissible) addresses = co_await look_up(destination);
  const std::size_t found = addresses.size();
  std::erase_if(addresses,
                [&](const SocketAddress& address) { return !filter_.admits(name, subject_of(address)); });

  // Allow the connection by name alone if the policy allows the name at every public address and no address
  // was rejected. This holds even if the name did not resolve: a network with an upstream proxy often has no
  // DNS for outside names, and leaves resolving and filtering them to that proxy.
  const bool by_name = !name.empty() && addresses.size() == found && filter_.admits_any_public(name);
  const Upstream* upstream = name.empty() ? nullptr : settings_.upstreams.choose(name, tunnel);
  if (!addresses.empty() && (name.empty() || upstream != nullptr))
    upstream = settings_.upstreams.choose(subject_of(addresses.front()), tunnel);
  const bool private_only =
      addresses.empty() && found != 0 && !name.empty() && filter_.admits_any_public(name);
  const std::string_view remark = private_only ? " Its address is private, and no rule allows that address."
                                  : admissible && found == 0
                                      ? " It does not resolve, so its address cannot be checked."
                                      : "";
  record_decision(Connection{destination.text(), by_name || !addresses.empty()}, addresses, remark);

  if (upstream != nullptr) {
    const std::string authority = by_name ? destination.text() : spelled(addresses.front());
    co_return co_await connect_upstream(*upstream, authority, tunnel);
  }
  Socket socket = co_await connect(addresses, destination.text(), nullptr);
  co_return Route{std::move(socket)};
}

Task<Route> Dialler::relay_out(SocketAddress local) {
  Addresses addresses = either_loopback(local);
  std::erase_if(addresses,
                [&](const SocketAddress& address) { return !filter_.admits("", subject_of(address)); });
  if (!filter_.admits("", subject_of(local)) || !has_consent({spelled(local)})) addresses.clear();
  record_decision(Connection{spelled(local), !addresses.empty()}, addresses);
  Socket socket = co_await connect(addresses, spelled(local), nullptr);
  co_return Route{std::move(socket)};
}

Task<Route> Dialler::relay_in(SocketAddress local, SocketAddress peer) {
  const bool allowed =
      filter_.admits_incoming(subject_of(local)) && has_consent({spelled(local), false, true});
  Addresses addresses = either_loopback(local);
  // A server may trust clients on loopback, so a client from another machine must keep its own source
  // address. That can be bound inside, where every address is local.
  const bool is_remote = !peer.address().is_loopback();
  if (is_remote) addresses.pop_back();
  if (!local.address().is_loopback() && settings_.mimics_host_network) addresses.assign(1, local);
  if (!allowed) addresses.clear();
  record_decision(Connection{spelled(local), allowed, true}, addresses);
  const SocketOpener open_inside = [&](Socket& socket, const SocketAddress& address) {
    socket.assign(address.protocol(), static_cast<NativeSocket>(
                                          settings_.inner_socket(address.protocol().family(), SOCK_STREAM)));
    if (is_remote) socket.bind({peer.address(), 0});
  };
  Socket socket = co_await connect(addresses, spelled(local), open_inside);
  co_return Route{std::move(socket)};
}

}  // namespace dshc::proxy
