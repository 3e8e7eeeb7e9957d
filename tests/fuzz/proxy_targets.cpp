// The fuzz targets for the proxy's protocols.
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "runtime/proxy/http.hpp"
#include "runtime/proxy/socks.hpp"
#include "tests/fuzz/promises.hpp"
#include "tests/fuzz/targets.hpp"

namespace fuzz {
namespace {

using namespace dshc;

/// What the proxy does with any destination.
std::string judged(const proxy::Destination& destination) {
  try {
    return endpoint_subject(destination.text());
  } catch (const BadItem& bad) {
    return bad.message();
  }
}

void fuzz_socks(const std::string& bytes) {
  take_both_ways(bytes, [](std::string& input, std::size_t taken) -> std::optional<std::string> {
    if (taken == 0) return proxy::socks::take_greeting(input);
    const auto request = proxy::socks::take_request(input);
    if (request && request->fault != proxy::socks::kSucceeded) throw Failure("refused");
    return request ? std::optional(judged(request->destination)) : std::nullopt;
  });
}

void fuzz_http(const std::string& bytes) {
  try {
    proxy::HttpRequest request;
    promise(request.read(bytes) <= bytes.size(), "no more is taken than was given");
    if (!request.has_head() || request.is_connect()) return;
    const std::string head = request.forwarded();
    promise(!judged(request.destination()).empty() && head.find("\r\n\r\n") + 4 == head.size(),
            "one head is passed on");
  } catch (const proxy::BadRequest& bad) {
    promise(bad.status >= 400, "a refusal has a status");
  }
}

}  // namespace

Targets proxy_targets() { return {{"socks", fuzz_socks}, {"http", fuzz_http}}; }

}  // namespace fuzz
