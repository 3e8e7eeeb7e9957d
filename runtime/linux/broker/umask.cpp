#include "runtime/linux/broker/umask.hpp"

#include <sys/stat.h>

namespace dshc::runtime::broker {

void Umask::adopt(const Caller& caller) {
  // If the thread has ended, its open `status` reads as empty, even if its ID has been reused.
  std::string status = caller.thread() == thread_ ? read_status(status_) : "";
  if (status.empty()) {
    thread_ = caller.thread();
    status_ = caller.proc().open_status(thread_);
    status = read_status(status_);
  }
  umask(static_cast<mode_t>(status_field(status, "Umask", 8)));
}

}  // namespace dshc::runtime::broker
