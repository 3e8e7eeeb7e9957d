#include "runtime/linux/broker/umask.hpp"

#include <sys/stat.h>

namespace dshc::runtime::broker {

void Umask::adopt(const Caller& caller) {
  if (caller.thread() == owner_) return;
  const std::string status = caller.proc().status_of(caller.thread());
  umask(static_cast<mode_t>(status_field(status, "Umask", 8)));
  // Threads share their umask. Another's change may have been announced to the broker, and not be made yet.
  owner_ = status_field(status, "Threads", 10) == 1 ? caller.thread() : 0;
}

}  // namespace dshc::runtime::broker
