#include "runtime/linux/broker/proc.hpp"

#include "grammar/support/text.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime::broker {

Proc::Proc(Descriptor root)
    : root_(std::move(root)), own_files_(open_file(root_.get(), "self/fd", O_PATH | O_DIRECTORY)) {
  must(own_files_.get(), "find the broker in /proc");
}

Descriptor Proc::reopen(const Descriptor& file, int flags) const {
  return open_file(own_files_.get(), link_to(file), flags);
}

std::optional<std::string> Proc::path_of(const Descriptor& file) const {
  return link_text(own_files_.get(), link_to(file));
}

Descriptor Proc::open_status(pid_t thread) const {
  return open_file(root_.get(), sformat("{}/status", thread), O_RDONLY);
}

std::string Proc::status_of(pid_t thread) const { return read_status(open_status(thread)); }

std::string read_status(const Descriptor& status) {
  std::string text(4096, '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(pread(status.get(), text.data(), text.size(), 0), 0)));
  return text;
}

std::uint64_t status_field(const std::string& status, std::string_view name, int base) {
  // The kernel escapes a new line in a thread's name, so the name cannot pass for a field.
  const std::string start = sformat("\n{}:", name);
  const std::size_t at = status.find(start);
  if (at == std::string::npos) throw SystemError(ESRCH);
  return std::strtoull(&status[at + start.size()], nullptr, base);
}

}  // namespace dshc::runtime::broker
