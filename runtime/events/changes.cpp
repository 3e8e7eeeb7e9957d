#include "runtime/events/changes.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <thread>

#include "compiler/files/directory.hpp"

namespace dshc::runtime {
namespace {

/// A command can make a tree of any depth.
constexpr std::size_t kLongestPath = 4096;

}  // namespace

std::vector<std::string> writable_roots(const FileView& view, const std::string& scratch) {
  std::vector<std::string> roots;
  view.root.for_each([&](const FileNode& node) {
    const bool covered = !roots.empty() && is_within(node.path, roots.back());
    if (node.rights.has(Axis::kWrite) && !covered && !belongs_to_kernel(node.path) && node.path != scratch)
      roots.push_back(node.path);
  });
  return roots;
}

void Snapshot::visit(int directory, const std::string& name, const std::string& path, Statuses& into,
                     Progress& progress) {
  struct stat status {};
  if (belongs_to_kernel(path)) return;
  if (fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != ENOENT) into[std::string(parent_of(path))].unlisted = true;
    return;
  }
  // A directory's times and size only echo the changes in it.
  const bool folder = S_ISDIR(status.st_mode);
  Status& entry = into[path] = {
      {static_cast<std::int64_t>(status.st_ino), status.st_mode, status.st_uid, folder ? 0 : status.st_size,
       folder ? 0 : status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec}};
  if (!folder) return;
  progress.count_directory();
  try {
    if (path.size() >= kLongestPath) throw SystemError{ENAMETOOLONG};
    Directory listing(Descriptor(openat(directory, name.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)));
    while (const dirent* child = listing.next_child()) {
      const std::string inner(Directory::name_of(*child));
      visit(listing.descriptor(), inner, child_of(path, inner), into, progress);
    }
  } catch (const SystemError&) {
    entry.unlisted = true;
  }
}

Snapshot::Statuses Snapshot::take() const {
  Statuses statuses;
  Progress progress("looking for changes to audit");
  for (const std::string& root : roots_) visit(AT_FDCWD, root, root, statuses, progress);
  return statuses;
}

Snapshot::Snapshot(std::vector<std::string> roots) : roots_(std::move(roots)), before_(take()) {
  // File times move in ticks of up to 10 ms, and a second change within one tick would not show.
  constexpr std::chrono::milliseconds kTick(11);
  const auto recent =
      std::chrono::nanoseconds((std::chrono::system_clock::now() - kTick).time_since_epoch()).count();
  if (std::ranges::any_of(before_, [&](const auto& entry) { return entry.second.facts.back() > recent; }))
    std::this_thread::sleep_for(kTick);
}

std::vector<FileChange> Snapshot::changes() const {
  const Statuses after = take();
  std::vector<FileChange> changes;
  for (const auto& [path, status] : after) {
    const auto earlier = before_.find(path);
    if (earlier == before_.end() || earlier->second.facts != status.facts)
      changes.push_back({path, earlier == before_.end() ? "created" : "changed"});
    if (status.unlisted || (earlier != before_.end() && earlier->second.unlisted))
      changes.push_back({path, "unknown"});
  }
  for (const auto& entry : before_) {
    std::string_view above = entry.first;
    while (above != "/" && !after.contains(above)) above = parent_of(above);
    const auto nearest = after.find(above);
    if (above != entry.first && (nearest == after.end() || !nearest->second.unlisted))
      changes.push_back({entry.first, "removed"});
  }
  std::ranges::stable_sort(changes, TreeOrder(), &FileChange::path);
  return changes;
}

}  // namespace dshc::runtime
