// Where a git repository keeps its parts, when that is not simply `.git` at the top of its work tree.
#pragma once

#include "compiler/files/git/config.hpp"
#include "compiler/files/walk.hpp"

namespace dshc::git {

/// The real path that the `.git` file in the work tree `top` points to, if there is such a file.
std::optional<std::string> pointer_target(const FileSystem& files, const std::string& top);

/// If `top` is a linked worktree, the git directory of its main repository. An earlier sandboxed command may
/// have written the `.git` file, so it is trusted only if it leads out of `top`, to a repository that points
/// back.
std::optional<std::string> main_repository(const FileSystem& files, const std::string& top);

/// The git directory of a linked worktree or of a submodule, which lies outside the work tree `top`. It is
/// trusted on the terms of main_repository().
std::optional<std::string> outer_git_directory(const FileSystem& files, const std::string& top);

/// The linked worktrees of the repository at the real path `git_directory`, if they exist and point back.
std::vector<std::string> linked_work_trees(const FileSystem& files, const std::string& git_directory);

/// A path that git uses in place of, or on the way to, a file in a git directory.
struct Redirection {
  /// The `hooks` or the `config` of a git directory. A rule that protects this must protect `actual` too.
  std::string usual;
  /// The path that git uses, which need not exist.
  std::string actual;
};

/// Finds the other paths from which git takes code or settings, for each repository whose `.git` or `config`
/// is among `paths`. They are the target of a `.git` file, `core.hooksPath`, `core.fsmonitor`, the targets of
/// hooks that are links, included configuration files, and the `.git` files of its work trees. `global`
/// returns the user's configuration. Throws Failure as Configuration::add() does.
std::vector<Redirection> redirections(const FileSystem& files, const PathSet& paths,
                                      const std::function<Configuration()>& global);

}  // namespace dshc::git
