#include "compiler/host/file_system.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <numeric>

#include "compiler/files/directory.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

FileKind kind_of(unsigned mode) {
  if (S_ISDIR(mode)) return FileKind::kDirectory;
  if (S_ISLNK(mode)) return FileKind::kLink;
  if (S_ISSOCK(mode)) return FileKind::kSocket;
  return S_ISCHR(mode) || S_ISBLK(mode) ? FileKind::kDevice : FileKind::kFile;
}

FileStatus status_of(const std::string& path) {
  struct stat raw {};
  if (lstat(path.c_str(), &raw) != 0)
    return {errno == ENOENT || errno == ENOTDIR ? FileKind::kMissing : FileKind::kUnknown};
  return {kind_of(raw.st_mode), raw.st_mode & 07777U, raw.st_nlink, {raw.st_dev, raw.st_ino}};
}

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

FileSystem::FileSystem(const std::string& root) {
  if (root == "/") return;
  std::error_code error;
  root_ = std::filesystem::canonical(root, error).string();
  if (error || !std::filesystem::is_directory(root_, error)) {
    throw Failure(
        sformat("cannot use `{}` as the root: {}", root, error ? error.message() : "it is not a directory"),
        "give `--root` the directory that holds the image's `usr` and `etc`");
  }
  if (root_ == "/") root_.clear();
}

const FileStatus& FileSystem::status(const std::string& path) const {
  const auto [entry, fresh] = statuses_.try_emplace(path);
  if (fresh && !belongs_to_a_process(path)) entry->second = status_of(root_ + path);
  return entry->second;
}

Listing FileSystem::remembered(const std::string& path) const {
  const auto known = listings_.find(path);
  return known == listings_.end() ? nullptr : known->second;
}

Listing FileSystem::list(const std::string& path) const {
  const Listing known = remembered(path);
  return known ? known : read(path);
}

Listing FileSystem::read(const std::string& path, const Filter& wanted) const {
  auto entries = std::make_shared<std::vector<DirectoryEntry>>();
  try {
    Directory directory(root_ + path);
    while (const dirent* entry = directory.next_child()) {
      const std::string_view name = Directory::name_of(*entry);
      if (path == "/proc" && belongs_to_a_process(child_of(path, name))) continue;
      const FileKind kind = entry->d_type == DT_UNKNOWN
                                ? status_of(root_ + child_of(path, name)).kind
                                : kind_of(static_cast<unsigned>(DTTOIF(entry->d_type)));
      if (kind == FileKind::kUnknown) return nullptr;
      if (kind != FileKind::kMissing && (!wanted || wanted(name, kind)))
        entries->push_back({std::string(name), kind});
    }
  } catch (const SystemError& error) {
    // A directory that has just been removed hides nothing.
    if (error.number != ENOENT) return nullptr;
  }
  return entries;
}

std::string FileSystem::link_text(const std::string& path) const {
  std::error_code error;
  std::string text = std::filesystem::read_symlink(root_ + path, error).string();
  if (error) {
    throw Failure(sformat("cannot read the link `{}`: {}", path, error.message()),
                  "check its directory's permissions, and that nothing is changing it");
  }
  return text;
}

std::string FileSystem::first_line(const std::string& path) const {
  if (status(path).kind != FileKind::kFile) return "";
  const Descriptor file(open((root_ + path).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  std::array<char, 4200> buffer{};
  const ssize_t size = file ? ::read(file.get(), buffer.data(), buffer.size()) : 0;
  const std::string_view text(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

void FileSystem::forget() const {
  statuses_.clear();
  listings_.clear();
}

std::optional<FileSystem::Resolved> FileSystem::resolve(const std::string& path) const {
  constexpr std::size_t kMostLinks = 40;  // The kernel's limit.
  Resolved resolved{"/", {}, {}};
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

}  // namespace dshc
