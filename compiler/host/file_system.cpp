#include "compiler/host/file_system.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/host/path_text.hpp"
#include "compiler/items/path_pattern.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// Whether `path` is in a per-process directory of /proc, such as /proc/self or /proc/1234.
bool belongs_to_a_process(std::string_view path) {
  if (!path.starts_with("/proc/")) return false;
  const std::string_view name = components_of(path).at(1);
  return name == "self" || name == "thread-self" ||
         name.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

bool belongs_to_kernel(std::string_view path) {
  return is_within(path, "/dev") || is_within(path, "/proc") || is_within(path, "/sys");
}

bool is_kernel_interface(std::string_view path) {
  return belongs_to_kernel(path) && !is_within(path, "/dev/shm");
}

FileSystem::FileSystem(const Host& host, ProgressObserver* observer, const std::string& root)
    : host_(&host), observer_(observer) {
  if (root == "/") return;
  const auto refusal = [&](std::string_view cause) {
    return Failure(sformat("cannot use `{}` as the root: {}", root, cause),
                   "give `--root` the directory that holds the image's `usr` and `etc`");
  };
  try {
    root_ = host.real_path(root);
  } catch (const SystemError& error) {
    throw refusal(error.message());
  }
  if (host.status(root_, LastLink::kKeep).kind != FileKind::kDirectory)
    throw refusal("it is not a directory");
  if (root_.ends_with('/')) root_.pop_back();
}

std::string FileSystem::spelled(const std::string& path) const {
  if (!has_drives()) return path;
  // A drive needs its slash: `C:` alone means the current directory on that drive.
  return path.substr(1) + (parent_of(path) == "/" && path != "/" ? "/" : "");
}

std::optional<std::string> FileSystem::from_host(const std::string& path) const {
  const Os os = host_->os();
  if (!has_root(os, path)) return std::nullopt;
  const std::string plain = normalized(os, host_path(os, path));
  if (has_drives() && starts_with_drive(plain)) return normalized(Os::kLinux, "/" + plain);
  if (!root_.empty() && is_within(plain, root_))
    return normalized(Os::kLinux, "/" + plain.substr(root_.size()));
  return os == Os::kWindows ? std::nullopt : std::optional(plain);
}

const FileStatus& FileSystem::status(const std::string& path) const {
  const auto [entry, fresh] = statuses_.try_emplace(path);
  if (fresh && !belongs_to_a_process(path)) entry->second = host_->status(on_host(path), LastLink::kKeep);
  return entry->second;
}

Listing FileSystem::cached_listing(const std::string& path) const {
  const auto known = listings_.find(path);
  return known == listings_.end() ? nullptr : known->second;
}

Listing FileSystem::list(const std::string& path) const {
  const Listing known = cached_listing(path);
  return known ? known : read(path);
}

Listing FileSystem::read(const std::string& path, const EntryFilter& wanted) const {
  auto entries = std::make_shared<std::vector<DirectoryEntry>>();
  try {
    *entries = host_->list(on_host(path), wanted);
  } catch (const SystemError& error) {
    // A directory that has just been removed holds no file that a deny could miss, so it counts as empty.
    if (!error.is(std::errc::no_such_file_or_directory)) return nullptr;
  }
  if (path == "/proc")
    std::erase_if(*entries, [&](const DirectoryEntry& entry) {
      return belongs_to_a_process(child_of(path, entry.name));
    });
  return entries;
}

std::string FileSystem::link_text(const std::string& path) const {
  try {
    std::string text = host_->link_text(on_host(path));
    // An absolute target on Windows has to be made canonical, unless it is a path of the Linux file system at
    // the root.
    const std::string_view start = root_of(host_->os(), text);
    if (start.empty() || (start == "/" && !has_drives())) return text;
    if (auto inside = from_host(path_from(Os::kWindows, on_host(path), text))) return *inside;
    throw Failure(sformat("the link `{}` leads to `{}`, which a policy cannot name", on_host(path), text),
                  "give a path that does not go through it");
  } catch (const SystemError& error) {
    throw Failure(sformat("cannot read the link `{}`: {}", path, error.message()),
                  "check its directory's permissions, and that nothing is changing it");
  }
}

std::string FileSystem::first_line(const std::string& path) const {
  // Long enough for a keyword followed by the longest path, as in the "gitdir: PATH" line of a `.git` file.
  constexpr std::size_t kLongestLine = 4200;
  if (status(path).kind != FileKind::kFile) return "";
  const std::string text = host_->peek(on_host(path), kLongestLine);
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string FileSystem::contents(const std::string& path) const {
  const auto real = resolve(path);
  if (!real || !status(real->path).is_regular) return "";
  try {
    return host_->read(on_host(real->path), ReadRule::kRegularFile).bytes;
  } catch (const Failure&) {
    // The user's programs cannot read a forbidden file either. After any other error they may, and obey it.
    if (host_->permits(on_host(real->path), Permission::kRead)) throw;
    return "";
  }
}

void FileSystem::clear_cache() const {
  statuses_.clear();
  listings_.clear();
}

std::optional<FileSystem::Resolved> FileSystem::resolve(const std::string& path) const {
  constexpr std::size_t kMostLinks = 40;  // The kernel's limit.
  Resolved resolved{"/", {}, {}};
  // The components still to be resolved, as a stack with the next one at the back.
  std::vector<std::string> pending;
  const auto push = [&](std::string_view text) {
    const auto names = components_of(text);
    pending.insert(pending.end(), names.rbegin(), names.rend());
  };
  push(path);
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const std::string next =
        name == ".." ? std::string(parent_of(resolved.path)) : child_of(resolved.path, name);
    if (status(next).kind != FileKind::kLink) {
      resolved.path = next;
      continue;
    }
    if (resolved.links.size() == kMostLinks) return std::nullopt;
    resolved.links.push_back(next);
    if (std::ranges::count(pending, "..") == 0) {
      resolved.spellings.push_back(std::accumulate(pending.rbegin(), pending.rend(), next, child_of));
    }
    const std::string text = link_text(next);
    if (text.starts_with('/')) resolved.path = "/";
    push(text);
  }
  return resolved;
}

std::string FileSystem::real_path(const std::string& base, const std::string& path) const {
  const bool from_drive = has_drives() && starts_with_drive(path);
  const std::string joined = from_drive ? from_host(path).value() : path_from(Os::kLinux, base, path);
  const auto resolved = resolve(joined);
  return resolved ? resolved->path : joined;
}

}  // namespace dshc
