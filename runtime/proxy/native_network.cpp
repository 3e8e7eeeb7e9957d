// The proxy of `dshc proxy`, which serves sandboxes that dshc has not started.
#include "grammar/support/text.hpp"
#include "runtime/launch/native_runtime.hpp"
#include "runtime/proxy/server.hpp"

namespace dshc::runtime {
namespace {

class LoopbackProxy final : public StandaloneProxy {
 public:
  LoopbackProxy(const EffectivePolicy& effective, const proxy::Settings& settings, unsigned port)
      : upstreams_(settings.upstreams), server_(effective, settings) {
    try {
      // An artifact lets its program reach this port on both loopback addresses, so no other server may have
      // the port on either.
      port_ = server_.listen(proxy::Entrance::kProxy, {"127.0.0.1", "::1"}, port);
    } catch (const SystemError& error) {
      throw Failure(sformat("cannot listen on port {}: {}", port, error.message()),
                    "choose another with `--port`");
    }
  }

  [[nodiscard]] unsigned port() const override { return port_; }
  [[nodiscard]] bool has_upstream() const override { return upstreams_.any(); }
  [[nodiscard]] bool is_own_upstream() const override { return upstreams_.includes_loopback_port(port_); }
  void serve() override { server_.serve(); }

 private:
  proxy::Upstreams upstreams_;
  proxy::Server server_;
  unsigned port_ = 0;
};

class NativeNetwork final : public Network {
 public:
  std::unique_ptr<StandaloneProxy> open_proxy(const EffectivePolicy& effective, const Environment& caller,
                                              const ProxyOptions& options, unsigned port,
                                              std::optional<unsigned> timeout) override {
    const proxy::Settings settings{.upstreams = proxy::Upstreams(caller),
                                   .options = options,
                                   .timeout = timeout.value_or(proxy::kDefaultTimeout)};
    return std::make_unique<LoopbackProxy>(effective, settings, port);
  }
};

}  // namespace

std::unique_ptr<Network> native_network() { return std::make_unique<NativeNetwork>(); }

}  // namespace dshc::runtime
