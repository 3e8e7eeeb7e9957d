// Opens and creates files for a caller, and hands it the descriptors.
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
    constexpr int kMostLinks = 40;  // The kernel's limit.
    const bool must_be_new = has(O_CREAT | O_EXCL);
    // The loop goes round for a link whose target is missing, and if the host makes the file just now.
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
      if (result != -EEXIST || must_be_new) return hand_over(result);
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
    hand_over(caller_.perform([&] {
      return openat(caller_.proc().own_files(), Proc::link_to(file.descriptor).c_str(), flags | O_CLOEXEC,
                    mode_);
    }));
  }

  void hand_over(long result) const {
    if (result < 0) return caller_.answer(result);
    caller_.answer_with_file(Descriptor(static_cast<int>(result)), has(O_CLOEXEC));
  }

  const layers::Broker& plan_;
  const FileRules& rules_;
  const Caller& caller_;
  Umask& umask_;
  int flags_;
  mode_t mode_;
};

}  // namespace

void open_for_caller(const Request& request) {
  const auto& [plan, rules, caller, call, umask] = request;
  open_how how{static_cast<unsigned>(call.number(2)), call.arguments[3], 0};
  // A larger structure, or a flag in the upper half, asks for something that is newer than this code.
  if (call.operation == Operation::kOpenHow &&
      (call.arguments[3] != sizeof how || !caller.read(call.arguments[2], &how, sizeof how) ||
       how.flags >> 32U != 0))
    return caller.leave_to_kernel();
  const bool only_reads = (how.flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == 0;
  auto text = only_reads && plan.reads.is_nothing() ? std::nullopt : caller.text(call.arguments[1]);
  if (!text) return caller.leave_to_kernel();
  Opening(request, static_cast<int>(how.flags), static_cast<mode_t>(how.mode))
      .run({call.number(0), std::move(*text), how.resolve});
}

}  // namespace dshc::runtime::broker
