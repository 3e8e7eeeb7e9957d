#include "runtime/linux/live/notices.hpp"

#include <fcntl.h>

#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime::live {

Notices::Notices() {
  std::tie(reader_, writer_) = make_pipe();
  fcntl(writer_.get(), F_SETFL, O_NONBLOCK);
}

void Notices::post(fuse_session* session, fuse_ino_t node, std::string_view name) {
  Notice& notice = backlog_.emplace_back(Notice{session, node, 0, {}});
  notice.length = name.copy(notice.name.data(), NAME_MAX);
}

int Notices::hand_on() {
  while (!backlog_.empty() && write(writer_.get(), &backlog_.front(), sizeof(Notice)) > 0)
    backlog_.pop_front();
  return backlog_.empty() ? -1 : writer_.get();
}

void Notices::deliver_for_ever() const {
  for (Notice notice{}; read(reader_.get(), &notice, sizeof notice) == sizeof notice;) {
    if (notice.length != 0) {
      fuse_lowlevel_notify_inval_entry(notice.session, notice.node, notice.name.data(), notice.length);
    } else if (fuse_lowlevel_notify_inval_inode(notice.session, notice.node, 0, 0) == -ENOENT) {
      // The kernel does not know this node. The reply that introduces it may still be on its way, so wait
      // briefly and try once more.
      usleep(1000);
      fuse_lowlevel_notify_inval_inode(notice.session, notice.node, 0, 0);
    }
  }
}

}  // namespace dshc::runtime::live
