// Records the attempts that the policy denies, wherever they are aimed. The kernel does not say what it
// refuses, and a file that the mounts hide just seems to be missing. Nothing is enforced here.
#include "compiler/sets/path.hpp"
#include "runtime/linux/broker/handlers.hpp"

namespace dshc::runtime::broker {
namespace {

class Attempt {
 public:
  Attempt(const Request& request, DenialLog& log) : request_(request), log_(log) {}

  /// For the path that the call's arguments `first` and `first + 1` give.
  void on(Axis axis, std::size_t first, LastLink last) {
    const auto argument = path_argument(first);
    const auto path = argument ? destination(*argument, last) : std::nullopt;
    if (path && !request_.rules.allows(axis, *path)) log_.record_attempt(axis, *path);
  }

  /// Making a name that exists fails whatever the policy says, and `mkdir -p` relies on that.
  void on_new_name(std::size_t first) {
    const auto argument = path_argument(first);
    if (argument && !find_file(request_.caller, *argument, AT_SYMLINK_NOFOLLOW))
      on(Axis::kWrite, first, LastLink::kKeep);
  }

  void on_opening(std::uint64_t flags) {
    if ((flags & O_PATH) != 0) return;
    on((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == 0 ? Axis::kRead : Axis::kWrite, 0,
       (flags & O_NOFOLLOW) == 0 ? LastLink::kFollow : LastLink::kKeep);
  }

 private:
  [[nodiscard]] std::optional<PathArgument> path_argument(std::size_t first) const {
    auto text = request_.caller.text(request_.call.arguments.at(first + 1));
    return text ? std::optional(PathArgument{request_.call.number(first), std::move(*text)}) : std::nullopt;
  }

  /// The real path of the part of `path` that exists in the sandbox, followed by the rest.
  std::optional<std::string> destination(const PathArgument& path, LastLink last) {
    if (const auto file = find_file(request_.caller, path, last == LastLink::kKeep ? AT_SYMLINK_NOFOLLOW : 0))
      return file->has_name() ? std::optional(file->path) : std::nullopt;
    const std::string text = path.text.substr(0, path.text.find_last_not_of('/') + 1);
    const std::string name(name_of(text));
    if (name.empty() || --steps_left_ < 0) return std::nullopt;
    const std::string above = text.substr(0, text.size() - name.size());
    auto parent = destination({path.directory, above.empty() ? "." : above}, LastLink::kFollow);
    if (!parent || name == ".") return parent;
    if (name == "..") return std::string(parent_of(*parent));
    const std::string entry = child_of(*parent, name);
    const auto link = last == LastLink::kFollow ? link_text(AT_FDCWD, entry) : std::nullopt;
    if (!link) return entry;
    return destination({AT_FDCWD, link->starts_with('/') ? *link : child_of(*parent, *link)}, last);
  }

  const Request& request_;
  DenialLog& log_;
  /// Bounds the search, since links may form a loop.
  int steps_left_ = 256;
};

}  // namespace

void record_denied_attempt(const Request& request, DenialLog& log) {
  Attempt attempt(request, log);
  const Call& call = request.call;
  switch (call.operation) {
    case Operation::kOpen:
      return attempt.on_opening(call.arguments[2]);
    case Operation::kOpenHow:
      if (open_how how{}; request.caller.read(call.arguments[2], &how, sizeof how))
        attempt.on_opening(how.flags);
      return;
    case Operation::kMakeDirectory:
    case Operation::kMakeNode:
    case Operation::kMakeLink:
      return attempt.on_new_name(0);
    case Operation::kAddName:
      return attempt.on_new_name(2);
    case Operation::kRename:
      attempt.on(Axis::kWrite, 2, LastLink::kKeep);
      [[fallthrough]];
    case Operation::kRemove:
      return attempt.on(Axis::kWrite, 0, LastLink::kKeep);
    case Operation::kExecute:
      return attempt.on(Axis::kExec, 0, LastLink::kFollow);
    default:
      return;
  }
}

}  // namespace dshc::runtime::broker
