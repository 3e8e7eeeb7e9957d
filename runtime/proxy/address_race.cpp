#include "runtime/proxy/address_race.hpp"

#include <algorithm>
#include <list>
#include <optional>

namespace dshc::proxy {
namespace {

std::vector<SocketAddress> with_families_in_turn(std::vector<SocketAddress> addresses) {
  for (auto next = addresses.begin() + 1; next < addresses.end(); ++next) {
    const auto other = std::find_if(next, addresses.end(), [&](const SocketAddress& address) {
      return address.protocol() != (next - 1)->protocol();
    });
    if (other != addresses.end()) std::rotate(next, other, other + 1);
  }
  return addresses;
}

}  // namespace

/// The attempts to connect. Destroying this ends those that are still running.
struct Race : std::enable_shared_from_this<Race> {
  explicit Race(const asio::any_io_executor& executor) : waiter(executor) {}

  void start(const SocketAddress& address, const SocketOpener& open) {
    Socket& socket = sockets.emplace_back(waiter.get_executor());
    try {
      open(socket, address);
    } catch (const std::system_error& error) {
      failure = error.code();
      return;
    }
    ++running;
    socket.async_connect(address, [weak = weak_from_this(), &socket](std::error_code error) {
      const auto race = weak.lock();
      if (!race) return;
      --race->running;
      if (error) race->failure = error;
      if (!error && race->winner == nullptr) race->winner = &socket;
      race->waiter.cancel();
    });
  }

  /// Waits until an attempt ends, or until `time`.
  Task<> wait_until(std::chrono::steady_clock::time_point time) {
    std::error_code ignored;
    waiter.expires_at(time);
    co_await waiter.async_wait(asio::redirect_error(asio::use_awaitable, ignored));
  }

  asio::steady_timer waiter;
  std::list<Socket> sockets;
  std::size_t running = 0;
  Socket* winner = nullptr;
  std::error_code failure;
};

Task<Socket> connect_to_first(std::vector<SocketAddress> addresses, SocketOpener open, unsigned timeout) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kHeadStart(200);
  const auto executor = co_await asio::this_coro::executor;
  const auto race = std::make_shared<Race>(executor);
  addresses = with_families_in_turn(std::move(addresses));
  for (auto next = addresses.begin(); next != addresses.end() && race->winner == nullptr; ++next) {
    race->start(*next, open);
    if (race->running != 0) co_await race->wait_until(Clock::now() + kHeadStart);
  }
  const auto deadline = Clock::now() + std::chrono::seconds(timeout);
  while (race->winner == nullptr && race->running != 0 && Clock::now() < deadline)
    co_await race->wait_until(deadline);
  if (race->winner == nullptr) throw_error_code(race->running == 0 ? race->failure : asio::error::timed_out);
  co_return std::move(*race->winner);
}

}  // namespace dshc::proxy
