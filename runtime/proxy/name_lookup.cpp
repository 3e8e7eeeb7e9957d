// Each look-up has a thread, because Asio's asynchronous resolver takes them one at a time, and so lets one
// slow name hold up all others.
#include "runtime/proxy/name_lookup.hpp"

#include <mutex>
#include <thread>

#ifdef __GLIBC__
#include <nss.h>
#endif

namespace dshc::proxy {
namespace {

std::vector<std::string> resolve_blocking(const std::string& name) {
#ifdef __GLIBC__
  // These two sources are a part of the C library. Any other would be loaded from the machine, and a
  // statically linked program cannot do that safely.
  [[maybe_unused]] static const int configured = __nss_configure_lookup("hosts", "files dns");
#endif
  asio::io_context context;
  asio::ip::tcp::resolver resolver(context);
  std::error_code ignored;
  std::vector<std::string> addresses;
  for (const auto& entry : resolver.resolve(name, "", asio::ip::tcp::resolver::flags(), ignored))
    addresses.push_back(entry.endpoint().address().to_string());
  return addresses;
}

}  // namespace

/// Where a thread leaves its answer. The resolver cannot be interrupted, so the thread may outlive the
/// coroutine that waits, and the whole proxy.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
 public:
  explicit Mailbox(asio::steady_timer& waiter) : waiter_(&waiter) {}

  /// For the thread.
  void deliver(std::vector<std::string> found) {
    const std::lock_guard lock(mutex_);
    if (waiter_ == nullptr) return;
    asio::post(waiter_->get_executor(), [self = shared_from_this(), found = std::move(found)] {
      self->addresses = found;
      if (self->waiter_ != nullptr) self->waiter_->cancel();
    });
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    waiter_ = nullptr;
  }

  std::vector<std::string> addresses;

 private:
  std::mutex mutex_;
  asio::steady_timer* waiter_;
};

struct AbandonMailbox {
  void operator()(Mailbox* mailbox) const { mailbox->abandon(); }
};

Task<std::vector<std::string>> look_up_name(std::string name, unsigned timeout) {
  const auto executor = co_await asio::this_coro::executor;
  asio::steady_timer waiter(executor, std::chrono::seconds(timeout));
  const auto mailbox = std::make_shared<Mailbox>(waiter);
  const std::unique_ptr<Mailbox, AbandonMailbox> abandon_on_exit(mailbox.get());
  std::thread([mailbox, name] { mailbox->deliver(resolve_blocking(name)); }).detach();
  std::error_code ignored;
  co_await waiter.async_wait(asio::redirect_error(asio::use_awaitable, ignored));
  co_return mailbox->addresses;
}

}  // namespace dshc::proxy
