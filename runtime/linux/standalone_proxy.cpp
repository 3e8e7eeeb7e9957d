#include "runtime/linux/standalone_proxy.hpp"

#include <cstring>

#include "grammar/support/text.hpp"
#include "runtime/linux/listener.hpp"

namespace dshc::runtime {
namespace {

class LoopbackProxy final : public StandaloneProxy {
 public:
  LoopbackProxy(const EffectivePolicy& effective, proxy::Settings settings, unsigned port)
      : effective_(effective), settings_(std::move(settings)) {
    Descriptor four = listener_at("127.0.0.1", port);
    if (!four)
      throw Failure(sformat("cannot listen on port {}: {}", port, std::strerror(errno)),
                    "choose another with `--port`");
    port_ = port_of(four);
    entrances_.push_back({proxy::Entrance::Kind::kProxy, std::move(four)});

    // An artifact lets its program reach this port on both loopback addresses, so no other server may have
    // the port on the IPv6 one. A machine without IPv6 is fine.
    if (Descriptor six = listener_at("::1", port_)) {
      entrances_.push_back({proxy::Entrance::Kind::kProxy, std::move(six)});
    } else if (errno == EADDRINUSE) {
      throw Failure(sformat("cannot listen on port {} of [::1]: {}", port_, std::strerror(errno)),
                    "choose another with `--port`");
    }
  }

  [[nodiscard]] unsigned port() const override { return port_; }
  [[nodiscard]] bool has_upstream() const override { return settings_.upstreams.any(); }
  [[nodiscard]] bool is_own_upstream() const override {
    return settings_.upstreams.includes_loopback_port(port_);
  }
  void serve() override { proxy::serve(effective_, settings_, std::move(entrances_), Descriptor()); }

 private:
  const EffectivePolicy& effective_;
  proxy::Settings settings_;
  unsigned port_ = 0;
  std::vector<proxy::Entrance> entrances_;
};

}  // namespace

std::unique_ptr<StandaloneProxy> listen_as_proxy(const EffectivePolicy& effective, proxy::Settings settings,
                                                 unsigned port) {
  return std::make_unique<LoopbackProxy>(effective, std::move(settings), port);
}

}  // namespace dshc::runtime
