#include "runtime/linux/live/rules.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>

#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime::live {
namespace {

/// The file type (S_IFMT bits) of the last component of `path` in the open `directory`, or 0 if
/// it is missing.
mode_t type_in(int directory, const std::string& path) {
  struct stat status {};
  if (fstatat(directory, std::string(name_of(path)).c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 &&
      errno != ENOENT)
    throw SystemError{errno};
  return status.st_mode & S_IFMT;
}

}  // namespace

bool Rules::shows(const std::string& path, bool is_directory) const {
  return allows(Axis::kRead, path) ||
         (is_directory && overlap(Set::beneath(path), effective_.allowed(Axis::kRead)));
}

void Rules::require(Axis axis, const std::string& path) const {
  if (allows(axis, path)) return;
  record_(axis, path);
  throw SystemError{axis == Axis::kWrite && allows(Axis::kRead, path) ? EROFS : EACCES};
}

void Rules::require_link(const std::string& path) const {
  require(Axis::kWrite, path);
  // Requiring everything beneath the link to be writable would forbid all links as soon as the policy has a
  // deny such as `**/.env`, which matches beneath every name. So count only the restrictions that are
  // particular to this path. To find them, compare with a deeply nested path that no rule names, made of
  // private-use characters. It lies in the workspace, or else in the tree that the allow rule grants.
  const Term* grant = effective_.granting(Axis::kWrite, path);
  std::string unnamed_place(grant != nullptr ? grant->head.base() : "");
  const auto& workspace = effective_.bound().directory("WORKSPACE");
  if (workspace && is_within(path, *workspace) && is_within(*workspace, unnamed_place))
    unnamed_place = *workspace;
  for (int depth = 0; depth < 16; ++depth) unnamed_place += "/\U0010FFFD";
  const Set& writable = effective_.allowed(Axis::kWrite);
  const Set usual =
      writable.contains(unnamed_place) ? writable.moved(unnamed_place, path) : Set::beneath(path);
  if (const auto guarded = find_witness(usual - writable)) require(Axis::kWrite, *guarded);
}

void Rules::require_alias(const std::string& from, const std::string& to) const {
  require(Axis::kWrite, from);
  require(Axis::kWrite, to);
  if (allows(Axis::kExec, to)) require(Axis::kExec, from);
}

void Rules::require_move(int directory, const std::string& from, const std::string& to) const {
  if (from.size() >= PATH_MAX) throw SystemError{ENAMETOOLONG};
  require_alias(from, to);
  const mode_t type = type_in(directory, from);
  if (type == S_IFLNK) {
    require_link(from);
    require_link(to);
  }
  if (type != S_IFDIR) return;
  Directory inner(Descriptor(checked(openat(directory, std::string(name_of(from)).c_str(),
                                            O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC))));
  while (const dirent* entry = inner.next_child()) {
    const std::string_view name = Directory::name_of(*entry);
    require_move(inner.descriptor(), child_of(from, name), child_of(to, name));
  }
}

void Rules::require_removal(int directory, const std::string& path) const {
  require(Axis::kWrite, path);
  if (type_in(directory, path) == S_IFLNK) require_link(path);
}

}  // namespace dshc::runtime::live
