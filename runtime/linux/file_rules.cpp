#include "runtime/linux/file_rules.hpp"

#include <sys/stat.h>

#include <climits>

#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/platform/directory/directory.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime {
namespace {

/// Whether `pattern` restricts every directory in `top` just as it restricts `link`, as `**/.env` does.
/// `part` is what the pattern matches beneath `link`.
bool holds_throughout(const Pattern& pattern, const Pattern& part, std::string_view link,
                      std::string_view top) {
  if (part.is_literal() || !part.tail().front().is_deep() || part.base() != link) return false;
  return std::ranges::any_of(pattern.moved(top, top), [&](const Pattern& general) {
    return general.base() == top && general.tail() == part.tail();
  });
}

/// Opens the last component of `path` in `directory`, for a Directory.
Descriptor open_directory(int directory, const std::string& path) {
  return open_file(directory, std::string(name_of(path)), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

}  // namespace

unsigned type_in(int directory, const std::string& path) {
  struct stat status {};
  if (fstatat(directory, std::string(name_of(path)).c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 &&
      errno != ENOENT)
    throw SystemError{errno};
  return status.st_mode & S_IFMT;
}

FileRules::FileRules(layers::Permissions permissions, DenialLog& log)
    : permissions_(std::move(permissions)), log_(&log) {
  permissions_.writable.for_each_pattern([&](const Pattern& pattern, bool adds) {
    if (!adds) restrictions_.push_back(&pattern);
  });
}

bool FileRules::shows(const std::string& path, bool is_directory) const {
  return allows(Axis::kRead, path) || (is_directory && overlap(Set::beneath(path), permissions_.readable));
}

void FileRules::require(Axis axis, const std::string& path) const {
  if (!allows(axis, path)) refuse(axis, path);
}

void FileRules::refuse(Axis axis, const std::string& path) const {
  log_->record(axis, path);
  throw SystemError{axis == Axis::kWrite && allows(Axis::kRead, path) ? EROFS : EACCES};
}

void FileRules::require_change(const std::string& path) const {
  require(Axis::kWrite, path);
  const bool any_case = !permissions_.unwritable_in_any_case.is_nothing();
  if (name_of(path) == ".git" || (any_case && fold_case(name_of(path)) == ".git"))
    require(Axis::kWrite, child_of(path, "config"));
}

void FileRules::require_link(const std::string& path) const {
  require_change(path);
  if (std::ranges::count(permissions_.pinned_links, path) != 0) refuse(Axis::kWrite, path);
  // Requiring everything beneath the link to be writable would forbid all links as soon as the policy has a
  // deny such as `**/.env`, which matches beneath every name. So count only the restrictions that are
  // particular to this path, and do not hold throughout the workspace or the tree that an allow grants.
  std::string_view top;
  for (const std::string& each : permissions_.tops) {
    if (each.size() > top.size() && is_within(path, each)) top = each;
  }
  std::vector<Set> general;
  std::vector<Set> particular;
  for (const Pattern* pattern : restrictions_) {
    if (!is_within(path, pattern->base()) && !is_within(pattern->base(), path)) continue;
    // The link itself is writable. So a pattern that matches it is an exception to one allow, and another
    // allow grants the path anyway.
    if (pattern->matches(path)) continue;
    for (Pattern& part : pattern->moved(path, path))
      (holds_throughout(*pattern, part, path, top) ? general : particular).emplace_back(std::move(part));
  }
  if (const auto guarded = find_witness(Set::of(particular) - Set::of(general) - permissions_.writable))
    require(Axis::kWrite, *guarded);
}

void FileRules::require_alias(const std::string& from, const std::string& to, unsigned type) const {
  require_change(from);
  require_change(to);
  if (allows(Axis::kExec, to)) require(Axis::kExec, from);
  if (type == S_IFSOCK && allows(Axis::kSocket, to)) require(Axis::kSocket, from);
  if (type == S_IFLNK) require_link(to);
}

void FileRules::require_move(int directory, const std::string& from, const std::string& to) const {
  if (from.size() >= PATH_MAX) throw SystemError{ENAMETOOLONG};
  const unsigned type = type_in(directory, from);
  require_alias(from, to, type);
  if (type == S_IFLNK) require_link(from);
  if (type != S_IFDIR) return;
  Directory inner(open_directory(directory, from));
  while (const dirent* entry = inner.next_child()) {
    const std::string_view name = Directory::name_of(*entry);
    require_move(inner.descriptor(), child_of(from, name), child_of(to, name));
  }
}

void FileRules::require_removal(int directory, const std::string& path) const {
  const unsigned type = type_in(directory, path);
  // Programs try to remove each directory above a deleted file. If the directory is not empty, that fails
  // whatever the policy says, so give the usual error and record no denial.
  const bool may_be_refused = !allows(Axis::kWrite, path) || name_of(path) == ".git";
  if (type == S_IFDIR && may_be_refused && allows(Axis::kRead, path) &&
      Directory(open_directory(directory, path)).next_child() != nullptr)
    throw SystemError{ENOTEMPTY};
  type == S_IFLNK ? require_link(path) : require_change(path);
}

}  // namespace dshc::runtime
