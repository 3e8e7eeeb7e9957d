// Opens and creates files for a caller, and hands it the descriptors.
#include <sys/syscall.h>

#include "runtime/linux/broker/handlers.hpp"
#include "runtime/linux/broker/named_pipes.hpp"

namespace dshc::runtime::broker {
namespace {

class Opening {
 public:
  Opening(const Request& request, int flags, mode_t mode)
      : plan_(request.plan),
        rules_(request.rules),
        caller_(request.caller),
        umask_(request.umask),
        flags_(flags),
        mode_(mode) {}

  void run(PathArgument path) const {
    const bool must_be_new = has(O_CREAT | O_EXCL);
    // The loop repeats for a link whose target is missing, and if the host has made the file since the
    // look-up.
    for (int round = 0; round < kMostLinks && !has(O_PATH); ++round) {
      if (!must_be_new) {
        if (auto file = find_file(caller_, path, has(O_NOFOLLOW) ? AT_SYMLINK_NOFOLLOW : 0))
          return open_existing(std::move(*file));
        if (!has(O_CREAT) || errno != ENOENT) break;
      }
      const auto entry = find_entry(caller_, path);
      if (!entry || entry->name.ends_with('/')) break;
      if (const auto link = must_be_new ? std::nullopt : link_text(entry->parent.get(), entry->name)) {
        path.text.replace(link->starts_with('/') ? 0 : path.text.size() - entry->name.size(),
                          std::string::npos, *link);
        continue;
      }
      if (!plan_.writes.contains(entry->path)) break;
      const long result = create(*entry);
      if (result >= 0) return hand_over_new(Descriptor(static_cast<int>(result)), *entry);
      if (result != -EEXIST || must_be_new) return caller_.answer(result);
    }
    caller_.leave_to_kernel();
  }

 private:
  [[nodiscard]] bool has(int flags) const { return (flags_ & flags) == flags; }

  [[nodiscard]] long create(const Entry& entry) const {
    if (type_in(entry.parent.get(), entry.path) != 0) return -EEXIST;
    rules_.require_change(entry.path);
    umask_.adopt(caller_);
    return caller_.perform(
        [&] { return openat(entry.parent.get(), entry.name.c_str(), flags_ | O_EXCL | O_CLOEXEC, mode_); });
  }

  void open_existing(File file) const {
    const mode_t type = file.status.st_mode & S_IFMT;
    const bool writes = (flags_ & O_ACCMODE) != O_RDONLY || has(O_TRUNC);
    const bool is_plain = type == S_IFDIR ? writes == has(O_TMPFILE) : type == S_IFREG || type == S_IFIFO;
    if (!is_plain || !file.path.starts_with('/') ||
        !(writes ? plan_.writes : plan_.reads).contains(file.path))
      return caller_.leave_to_kernel();
    for (const std::string& path : possible_paths(file.path)) {
      rules_.require(writes ? Axis::kWrite : Axis::kRead, path);
      if (writes && type != S_IFDIR) rules_.require_change(path);
    }
    const int flags = flags_ & ~O_NOFOLLOW;
    if (type == S_IFIFO) return open_pipe_in_background(caller_, std::move(file.descriptor), flags);
    if (has(O_TMPFILE)) umask_.adopt(caller_);
    // An open that fails, as for want of a free descriptor, must not have emptied the file. So the file is
    // truncated only once the caller has the descriptor. O_APPEND is set after opening too: the open then
    // fails with EPERM on an append-only file, as it would with O_TRUNC.
    const bool truncates_later = has(O_TRUNC) && file.status.st_size > 0 && (has(O_WRONLY) != has(O_RDWR));
    const long result = caller_.perform([&] {
      return openat(caller_.proc().own_files(), Proc::link_to(file.descriptor).c_str(),
                    (truncates_later ? flags & ~(O_TRUNC | O_APPEND) : flags) | O_CLOEXEC, mode_);
    });
    if (result < 0) return caller_.answer(result);
    const Descriptor opened(static_cast<int>(result));
    if (!truncates_later) return caller_.answer_with_file(opened, has(O_CLOEXEC));
    if (has(O_APPEND))
      checked(fcntl(opened.get(), F_SETFL, checked(fcntl(opened.get(), F_GETFL)) | O_APPEND));
    const long number = caller_.give(opened, has(O_CLOEXEC), false);
    caller_.answer(number >= 0 && ftruncate(opened.get(), 0) != 0 ? -errno : number);
  }

  void hand_over_new(const Descriptor& file, const Entry& entry) const {
    const long number = caller_.give(file, has(O_CLOEXEC), true);
    if (number >= 0) return;
    unlinkat(entry.parent.get(), entry.name.c_str(), 0);
    caller_.answer(number);
  }

  const layers::Broker& plan_;
  const FileRules& rules_;
  const Caller& caller_;
  Umask& umask_;
  int flags_;
  mode_t mode_;
};

/// Reads the arguments of openat2. Returns false if they are invalid, or ask for something that is newer than
/// this code.
bool read_how(const Caller& caller, const Call& call, open_how& how) {
  constexpr std::size_t kLargest = 4096;
  const std::uint64_t size = call.arguments[3];
  if (size < sizeof how || size > kLargest) return false;
  std::string rest(size - sizeof how, '\0');
  if (!caller.read(call.arguments[2], &how, sizeof how) || how.flags >> 32U != 0 ||
      (!rest.empty() && !caller.read(call.arguments[2] + sizeof how, rest.data(), rest.size())))
    return false;
  // The kernel checks the flags before it finds that the path is empty.
  return rest.find_first_not_of('\0') == std::string::npos &&
         syscall(SYS_openat2, -1, "", &how, sizeof how) < 0 && errno != EINVAL;
}

}  // namespace

void open_for_caller(const Request& request) {
  const auto& [plan, rules, caller, call, umask] = request;
  open_how how{static_cast<unsigned>(call.number(2)), call.arguments[3], 0};
  if (call.operation == Operation::kOpenHow && !read_how(caller, call, how)) return caller.leave_to_kernel();
  const bool only_reads = (how.flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == 0;
  auto text = only_reads && plan.reads.is_nothing() ? std::nullopt : caller.text(call.arguments[1]);
  if (!text) return caller.leave_to_kernel();
  Opening(request, static_cast<int>(how.flags), static_cast<mode_t>(how.mode))
      .run({call.number(0), std::move(*text), how.resolve});
}

}  // namespace dshc::runtime::broker
