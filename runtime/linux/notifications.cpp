#include "runtime/linux/notifications.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <thread>

namespace dshc::runtime {
namespace {

/// Asks the kernel to switch straight between a caller and this thread, on one processor. Linux 6.6 and later
/// do.
void shorten_round_trips(int listener) {
  constexpr unsigned long kSetFlags = SECCOMP_IOW(4, __u64);
  constexpr unsigned long kSynchronousWakeUp = 1;
  ioctl(listener, kSetFlags, kSynchronousWakeUp);
}

bool has_callers(int listener) {
  pollfd state{listener, POLLIN, 0};
  return poll(&state, 1, 0) <= 0 || (state.revents & POLLHUP) == 0;
}

void serve_calls(int listener, const CallHandler& handler) {
  shorten_round_trips(listener);
  for (;;) {
    seccomp_notif notification{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) == 0) {
      handler(listener, notification);
      continue;
    }
    // ENOENT means that the caller has been interrupted.
    if ((errno != ENOENT && errno != EINTR) || !has_callers(listener)) return;
  }
}

}  // namespace

void serve_in_background(Descriptor listener, CallHandler handler) {
  // The handler is never destroyed, since threads that it has started may still use it.
  std::thread([kept = new CallHandler(std::move(handler)), listener = std::move(listener)] {
    serve_calls(listener.get(), *kept);
  }).detach();
}

}  // namespace dshc::runtime
