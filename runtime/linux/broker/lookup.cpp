#include "runtime/linux/broker/lookup.hpp"

#include <linux/magic.h>
#include <sys/statfs.h>

#include "compiler/sets/path.hpp"

namespace dshc::runtime::broker {
namespace {

Descriptor failing_with(int error) {
  errno = error;
  return Descriptor();
}

bool is_in_proc(const Descriptor& directory) {
  struct statfs system {};
  return fstatfs(directory.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/// Follows the link `name` in a directory of /proc as it would be followed for the caller.
Descriptor follow_in_proc(const Caller& caller, const Descriptor& directory, const std::string& name) {
  const Proc& proc = caller.proc();
  if (name == "self" || name == "thread-self")
    return open_file(proc.root(), std::to_string(caller.thread()), O_PATH);
  // Refuse the /proc directories of the broker's own threads. The broker could follow their links, but the
  // caller must not reach its files.
  const auto is_brokers = [&](std::string_view component) {
    return faccessat(proc.root(), child_of("self/task", component).c_str(), F_OK, AT_EACCESS) == 0;
  };
  const auto path = proc.path_of(directory);
  if (!path || std::ranges::any_of(components_of(*path), is_brokers)) return failing_with(EACCES);
  return open_file(directory.get(), name, O_PATH);
}

/// Follows a path one component at a time. That is needed for one through /proc/self, such as /dev/stdout,
/// which the kernel would take to mean the broker.
Descriptor walk(const Caller& caller, Descriptor at, std::string_view text, bool follows_last) {
  // The components still to be followed, as a stack with the next one at the back.
  std::vector<std::string> pending;
  const auto push = [&](std::string_view path) {
    if (path.starts_with('/')) at = open_file(AT_FDCWD, "/", O_PATH);
    if (path.ends_with('/') || path.ends_with("/.")) pending.emplace_back(".");
    const auto names = components_of(path);
    pending.insert(pending.end(), names.rbegin(), names.rend());
  };
  push(text);
  for (int links = 0; at && !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const auto link = follows_last || !pending.empty() ? link_text(at.get(), name) : std::nullopt;
    if (!link) {
      at = open_file(at.get(), name, O_PATH | O_NOFOLLOW);
    } else if (++links > kMostLinks) {
      return failing_with(ELOOP);
    } else if (is_in_proc(at)) {
      at = follow_in_proc(caller, at, name);
    } else {
      push(*link);
    }
  }
  return at;
}

Descriptor open_path(const Caller& caller, const PathArgument& path, bool follows_last) {
  const bool from_root = path.text.starts_with('/') && (path.resolve & RESOLVE_IN_ROOT) == 0;
  Descriptor start = from_root ? Descriptor() : caller.file(path.directory);
  if ((!from_root && !start) || path.text.empty()) return start;
  Descriptor found =
      open_file(from_root ? AT_FDCWD : start.get(), path.text, O_PATH | (follows_last ? 0 : O_NOFOLLOW),
                path.resolve | RESOLVE_NO_MAGICLINKS);
  if (found || path.resolve != 0) return found;
  // A path through /proc/self/fd has to be walked. It gives ELOOP or, if the broker has no descriptor of that
  // number, ENOENT. To tell that from a file that is really missing, try again with links forbidden, which
  // gives ELOOP if there is a link on the way.
  if (errno == ENOENT) open_file(from_root ? AT_FDCWD : start.get(), path.text, O_PATH, RESOLVE_NO_SYMLINKS);
  return errno == ELOOP ? walk(caller, std::move(start), path.text, follows_last) : Descriptor();
}

}  // namespace

bool File::has_name() const {
  return path.starts_with('/') && (status.st_nlink != 0 || possible_paths(path).size() == 1);
}

std::optional<Entry> find_entry(const Caller& caller, const PathArgument& path) {
  const std::string_view trimmed = std::string_view(path.text).substr(0, path.text.find_last_not_of('/') + 1);
  const std::string_view name = name_of(trimmed);
  errno = EINVAL;
  if (name.empty() || name == "." || name == "..") return std::nullopt;
  const std::size_t name_start = trimmed.size() - name.size();
  Descriptor parent =
      open_path(caller, {path.directory, path.text.substr(0, name_start), path.resolve}, true);
  const auto parent_path = parent ? caller.proc().path_of(parent) : std::nullopt;
  if (!parent_path || !parent_path->starts_with('/')) return std::nullopt;
  return Entry{std::move(parent), path.text.substr(name_start), child_of(*parent_path, name)};
}

std::optional<File> find_file(const Caller& caller, const PathArgument& path, int flags) {
  errno = ENOENT;
  if (path.text.empty() && (flags & AT_EMPTY_PATH) == 0) return std::nullopt;
  File file{open_path(caller, path, (flags & AT_SYMLINK_NOFOLLOW) == 0), {}, ""};
  if (!file.descriptor || fstat(file.descriptor.get(), &file.status) != 0) return std::nullopt;
  auto real = caller.proc().path_of(file.descriptor);
  if (!real) return std::nullopt;
  file.path = std::move(*real);
  return file;
}

std::optional<Entry> find_entry(const Caller& caller, int directory, std::uint64_t address) {
  auto text = caller.text(address);
  return text ? find_entry(caller, {directory, std::move(*text)}) : std::nullopt;
}

std::optional<File> find_file(const Caller& caller, int directory, std::uint64_t address, int flags) {
  if (address == 0 && directory != AT_FDCWD) return find_file(caller, {directory, ""}, AT_EMPTY_PATH);
  auto text = caller.text(address);
  return text ? find_file(caller, {directory, std::move(*text)}, flags) : std::nullopt;
}

}  // namespace dshc::runtime::broker
