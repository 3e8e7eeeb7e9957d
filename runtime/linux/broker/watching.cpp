// Records the attempts that a policy does not allow, wherever they are aimed. The kernel does not say what it
// refuses, and a file that the mounts hide just seems to be missing. Nothing is enforced here.
#include <netinet/in.h>

#include <cstdio>

#include "compiler/sets/path.hpp"
#include "runtime/linux/broker/handlers.hpp"
#include "runtime/linux/broker/interpreter.hpp"

namespace dshc::runtime::broker {
namespace {

/// Such a path only leads to a file that the command has open already.
bool names_a_descriptor(std::string_view path) {
  return std::ranges::any_of(std::array{"/dev/std", "/dev/fd/", "/proc/self/fd/"},
                             [&](const char* start) { return path.starts_with(start); });
}

class Watcher {
 public:
  Watcher(const Caller& caller, const Call& call, const layers::Watch& watch, DenialLog& log)
      : caller_(caller), call_(call), watch_(watch), log_(log) {}

  /// For the path that the call's arguments `first` and `first + 1` give.
  void on(Use use, std::size_t first, LastLink last = LastLink::kKeep) {
    if (const auto path = path_argument(first)) note(use, *path, last);
  }

  /// Making a name that exists fails whatever the policy says, and `mkdir -p` relies on that.
  void on_new_name(Use use, std::size_t first) {
    const auto path = path_argument(first);
    if (path && !find_file(caller_, *path, AT_SYMLINK_NOFOLLOW)) note(use, *path, LastLink::kKeep);
  }

  void on_opening(std::uint64_t flags) {
    if ((flags & O_PATH) != 0) return;
    const bool changes = (flags & (O_ACCMODE | O_TRUNC)) != 0;
    const Use use = changes ? Use::kChange : Use::kRead;
    on((flags & O_CREAT) != 0 ? Use::kCreate : use, 0,
       (flags & O_NOFOLLOW) == 0 ? LastLink::kFollow : LastLink::kKeep);
  }

  void on_renaming() {
    const auto from = path_argument(0);
    const auto to = path_argument(2);
    if (!from || !to) return;
    const bool replaces = find_file(caller_, *to, AT_SYMLINK_NOFOLLOW).has_value();
    if (replaces && call_.number(4) == RENAME_NOREPLACE) return;
    note(replaces ? Use::kRemove : Use::kCreate, *to, LastLink::kKeep);
    note(Use::kRemove, *from, LastLink::kKeep);
  }

  /// The kernel opens a program's interpreter by itself, with no call to be seen.
  void on_running() {
    auto path = path_argument(0);
    for (int depth = 0; path && depth <= kMostInterpreters; ++depth) {
      note(Use::kRun, *path, LastLink::kFollow);
      const auto program = find_file(caller_, *path, 0);
      const auto next = program ? interpreter_of(caller_.proc(), *program) : std::nullopt;
      path = next ? std::optional(PathArgument{AT_FDCWD, *next}) : std::nullopt;
    }
  }

  void on_socket_address(Use use) {
    if (const std::string path = socket_path(caller_, call_); !path.empty()) {
      if (use == Use::kBind) note(Use::kCreate, {AT_FDCWD, path}, LastLink::kKeep);
      return note(use, {AT_FDCWD, path}, LastLink::kFollow);
    }
    // An IPv6 address has its family and its port in the same places.
    sockaddr_in address{};
    if (use == Use::kBind && caller_.read(call_.arguments[1], &address, sizeof address) &&
        (address.sin_family == AF_INET || address.sin_family == AF_INET6) && address.sin_port != 0 &&
        caller_.is_stream_socket(call_.number(0)))
      record({std::to_string(ntohs(address.sin_port)), Use::kListen});
  }

 private:
  struct Destination {
    /// The real path of the part that exists in the sandbox, followed by the rest.
    std::string path;
    /// The number of components in that rest.
    int missing = 0;
  };

  [[nodiscard]] std::optional<PathArgument> path_argument(std::size_t first) const {
    auto text = caller_.text(call_.arguments.at(first + 1));
    return text ? std::optional(PathArgument{call_.number(first), std::move(*text)}) : std::nullopt;
  }

  void record(const Attempt& attempt) const {
    constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
    log_.record(attempt, (watch_.is_thorough ? 128 : 4) * kMebibyte);
  }

  void note(Use use, const PathArgument& argument, LastLink last) {
    if (watch_.is_thorough && names_a_descriptor(argument.text)) return;
    const auto found = destination(argument, last);
    if (!found) return;
    if (use == Use::kCreate && found->missing == 0) use = Use::kChange;
    const bool makes = use == Use::kCreate || use == Use::kMakeDirectory;
    const bool is_in_reach = found->missing <= (makes ? 1 : 0);
    if (use == Use::kBind || !watch_.unremarkable.allow(axis_of(use), found->path))
      record({found->path, use, is_in_reach});
    if (!watch_.is_thorough || !is_in_reach || argument.text == found->path) return;
    // A link on the way needs a rule too, even if what it leads to has one.
    const auto start = argument.text.starts_with('/')
                           ? std::optional<std::string>("/")
                           : caller_.proc().path_of(caller_.file(argument.directory));
    const std::string written = child_of(start.value_or(""), argument.text);
    if (start && components_of(written) != components_of(found->path)) record({written, use, true, true});
  }

  /// Where `path` leads, even if its last components are missing or hidden by the mounts.
  std::optional<Destination> destination(const PathArgument& path, LastLink last) {
    if (const auto file = find_file(caller_, path, last == LastLink::kKeep ? AT_SYMLINK_NOFOLLOW : 0))
      return file->has_name() ? std::optional(Destination{file->path}) : std::nullopt;
    const std::string text = path.text.substr(0, path.text.find_last_not_of('/') + 1);
    const std::string name(name_of(text));
    if (name.empty() || --steps_left_ < 0) return std::nullopt;
    const std::string above = text.substr(0, text.size() - name.size());
    auto parent = destination({path.directory, above.empty() ? "." : above}, LastLink::kFollow);
    if (!parent || name == ".") return parent;
    if (name == "..") return Destination{std::string(parent_of(parent->path)), parent->missing + 1};
    const std::string entry = child_of(parent->path, name);
    const auto link = last == LastLink::kFollow ? link_text(AT_FDCWD, entry) : std::nullopt;
    if (!link) return Destination{entry, parent->missing + 1};
    return destination({AT_FDCWD, link->starts_with('/') ? *link : child_of(parent->path, *link)}, last);
  }

  const Caller& caller_;
  const Call& call_;
  const layers::Watch& watch_;
  DenialLog& log_;
  /// Bounds the search, since links may form a loop.
  int steps_left_ = 256;
};

}  // namespace

void record_attempt(const Caller& caller, const Call& call, const layers::Watch& watch, DenialLog& log) {
  Watcher watcher(caller, call, watch, log);
  switch (call.operation) {
    case Operation::kNone:
    case Operation::kRestrictSelf:
      return;
    case Operation::kOpen:
      return watcher.on_opening(call.arguments[2]);
    case Operation::kOpenHow:
      if (open_how how{}; caller.read(call.arguments[2], &how, sizeof how)) watcher.on_opening(how.flags);
      return;
    case Operation::kMakeDirectory:
      return watcher.on_new_name(Use::kMakeDirectory, 0);
    case Operation::kMakeNode:
    case Operation::kMakeSymlink:
      return watcher.on_new_name(Use::kCreate, 0);
    case Operation::kMakeHardLink:
      return watcher.on_new_name(Use::kCreate, 2);
    case Operation::kRename:
      return watcher.on_renaming();
    case Operation::kRemove:
      return watcher.on(Use::kRemove, 0);
    case Operation::kExecute:
      return watcher.on_running();
    case Operation::kBind:
    case Operation::kConnect:
      if (watch.is_thorough)
        watcher.on_socket_address(call.operation == Operation::kBind ? Use::kBind : Use::kConnect);
      return;
    default:
      return watcher.on(Use::kChange, 0,
                        (call.number(2) & AT_SYMLINK_NOFOLLOW) == 0 ? LastLink::kFollow : LastLink::kKeep);
  }
}

}  // namespace dshc::runtime::broker
