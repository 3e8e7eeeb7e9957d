#include "compiler/files/git/repository.hpp"

#include "compiler/host/path_text.hpp"
#include "grammar/support/text.hpp"

namespace dshc::git {
namespace {

/// The hooks of githooks(5).
constexpr std::string_view kHooks =
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive "
    "post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate "
    "fsmonitor-watchman post-index-change p4-changelist p4-prepare-changelist p4-post-changelist "
    "p4-pre-submit";

bool is_file(const FileSystem& files, const std::string& path) {
  return files.status(path).kind == FileKind::kFile;
}

/// The entries of the directory `path`, or null if it is anything else or cannot be read.
Listing entries_of(const FileSystem& files, const std::string& path) {
  return files.status(path).kind == FileKind::kDirectory ? files.list(path) : nullptr;
}

/// The work tree that the `core.worktree` of a git directory names, as a submodule's does.
std::optional<std::string> configured_work_tree(const FileSystem& files, const std::string& git_directory) {
  const std::string value = own_value(files, child_of(git_directory, "config"), "core.worktree");
  return value.empty() ? std::nullopt : std::optional(files.real_path(git_directory, value));
}

/// The real path of the `.git` file that belongs to an entry of a repository's `worktrees`, or "".
std::string linked_pointer(const FileSystem& files, const std::string& entry) {
  const std::string line = files.first_line(child_of(entry, "gitdir"));
  return line.empty() ? "" : files.real_path(entry, line);
}

/// A work tree, and the directory that holds its `config.worktree`.
struct WorkTree {
  std::string top;
  std::string own_directory;
};

std::vector<WorkTree> work_trees_of(const FileSystem& files, const std::string& git_directory) {
  std::vector<WorkTree> trees;
  if (const auto top = configured_work_tree(files, git_directory)) trees.push_back({*top, git_directory});
  if (name_of(git_directory) == ".git")
    trees.push_back({std::string(parent_of(git_directory)), git_directory});
  const std::string linked = child_of(git_directory, "worktrees");
  const Listing entries = entries_of(files, linked);
  if (!entries) return trees;
  for (const DirectoryEntry& entry : *entries) {
    const std::string own = child_of(linked, entry.name);
    if (const std::string pointer = linked_pointer(files, own); !pointer.empty())
      trees.push_back({std::string(parent_of(pointer)), own});
  }
  return trees;
}

/// The paths to protect so that no hook can be added or changed in the hooks directory `directory`. `top` is
/// the work tree, which must stay writable.
std::vector<std::string> hook_paths(const FileSystem& files, const std::string& directory,
                                    const std::string& top) {
  const auto real = files.resolve(directory);
  // /dev/null is the usual way to have no hooks.
  if (!real || belongs_to_kernel(real->path)) return {};
  const std::string& named = real->first_spelling();
  if (!is_within(top, real->path)) {
    // husky keeps its stubs in `_`, and they run the scripts beside that directory.
    const bool is_husky = name_of(named) == "_" && !is_within(top, parent_of(named));
    return {is_husky ? std::string(parent_of(named)) : named};
  }
  // The directory holds the whole work tree, so only the hooks themselves can be protected.
  std::vector<std::string> hooks = split(kHooks, ' ');
  for (std::string& hook : hooks) hook = child_of(named, hook);
  return hooks;
}

/// For each hook in `directory` that is a symbolic link, adds its target and the links on the way. `usual` is
/// as in Redirection.
void add_linked_hooks(const FileSystem& files, const std::string& usual, const std::string& directory,
                      std::vector<Redirection>& found) {
  const std::string real = files.real_path("/", directory);
  const Listing hooks = entries_of(files, real);
  if (!hooks) return;
  for (const DirectoryEntry& hook : *hooks) {
    const auto target =
        hook.kind == FileKind::kLink ? files.resolve(child_of(real, hook.name)) : std::nullopt;
    if (!target || belongs_to_kernel(target->path) || files.status(target->path).kind == FileKind::kDirectory)
      continue;
    for (const std::string& name : target->spellings) found.push_back({usual, name});
    found.push_back({usual, target->path});
  }
}

/// Adds the paths that `core.hooksPath` names. A relative one starts at `directory`, in which git runs the
/// hooks. `usual` is as in Redirection.
void add_configured_hooks(const FileSystem& files, const Configuration& configuration,
                          const std::string& directory, const std::string& usual,
                          std::vector<Redirection>& found) {
  for (const std::string& value : configuration.values("core.hookspath")) {
    if (value.empty()) continue;
    for (const std::string& hooks : configuration.paths_from(directory, value)) {
      for (std::string& path : hook_paths(files, hooks, directory)) {
        add_linked_hooks(files, usual, path, found);
        found.push_back({usual, std::move(path)});
      }
    }
  }
}

/// Adds the programs that `core.fsmonitor` names for the work tree `top`, whether or not they exist yet.
/// `usual` is as in Redirection.
void add_monitors(const FileSystem& files, const Configuration& configuration, const std::string& top,
                  const std::string& git_directory, const std::string& usual,
                  std::vector<Redirection>& found) {
  for (const std::string& command : configuration.values("core.fsmonitor")) {
    const std::string program = configuration.program_of(command, git_directory);
    // Without a slash, the value is a boolean or a program on PATH.
    if (program.find('/') == std::string::npos) continue;
    for (const std::string& named : configuration.paths_from(top, program)) {
      const auto real = files.resolve(named);
      // A directory that holds the work tree is no program, and must stay writable.
      if (real && !belongs_to_kernel(real->path) && !is_within(top, real->path))
        found.push_back({usual, real->first_spelling()});
    }
  }
}

/// Adds the files that the settings include. `usual` is as in Redirection.
void add_includes(const Configuration& configuration, const std::string& git_directory,
                  const std::string& usual, std::vector<Redirection>& found) {
  configuration.require_includes_placed(git_directory);
  for (const Include& include : configuration.includes()) {
    if (!belongs_to_kernel(include.path)) found.push_back({usual, include.path});
  }
}

/// Adds the redirections of the repository in `git_directory`. `usual` is where a policy expects that
/// directory, which differs if a `.git` file there points to it. `shared` is the user's configuration.
void add_redirections(const FileSystem& files, const std::string& git_directory, const std::string& usual,
                      Configuration shared, std::vector<Redirection>& found) {
  const std::string config = child_of(usual, "config");
  const std::string hooks = child_of(usual, "hooks");
  add_linked_hooks(files, hooks, child_of(git_directory, "hooks"), found);
  shared.add(child_of(git_directory, "config"));
  // git also works in the git directory itself: in a bare repository, and for the hooks of a push.
  Configuration own = shared;
  own.add(child_of(git_directory, "config.worktree"));
  add_includes(own, git_directory, config, found);
  add_configured_hooks(files, own, git_directory, hooks, found);

  std::vector<WorkTree> trees = work_trees_of(files, git_directory);
  if (usual != git_directory) {
    trees.push_back({std::string(parent_of(usual)), git_directory});
    found.push_back({hooks, child_of(git_directory, "hooks")});
    for (const char* name : {"config", "config.worktree", "commondir"})
      found.push_back({config, child_of(git_directory, name)});
  }
  for (const auto& [top, own_directory] : trees) {
    if (is_file(files, child_of(top, ".git"))) found.push_back({config, child_of(top, ".git")});
    Configuration configuration = shared;
    configuration.add(child_of(own_directory, "config.worktree"));
    add_includes(configuration, own_directory, config, found);
    add_configured_hooks(files, configuration, top, hooks, found);
    add_monitors(files, configuration, top, own_directory, hooks, found);
  }
}

}  // namespace

std::optional<std::string> pointer_target(const FileSystem& files, const std::string& top) {
  constexpr std::string_view kKey = "gitdir: ";
  const std::string line = files.first_line(child_of(top, ".git"));
  return line.starts_with(kKey) ? std::optional(files.real_path(top, line.substr(kKey.size())))
                                : std::nullopt;
}

std::optional<std::string> main_repository(const FileSystem& files, const std::string& top) {
  const auto own = pointer_target(files, top);
  if (!own) return std::nullopt;
  const std::string repository(parent_of(parent_of(*own)));
  const bool genuine = name_of(parent_of(*own)) == "worktrees" && !is_within(*own, top) &&
                       linked_pointer(files, *own) == child_of(top, ".git") &&
                       is_file(files, child_of(repository, "HEAD"));
  return genuine ? std::optional(repository) : std::nullopt;
}

std::optional<std::string> outer_git_directory(const FileSystem& files, const std::string& top) {
  if (auto repository = main_repository(files, top)) return repository;
  const auto own = pointer_target(files, top);
  const bool genuine = own && own->find("/modules/") != std::string::npos && !is_within(*own, top) &&
                       is_file(files, child_of(*own, "HEAD")) && configured_work_tree(files, *own) == top;
  return genuine ? own : std::nullopt;
}

std::vector<std::string> linked_work_trees(const FileSystem& files, const std::string& git_directory) {
  std::vector<std::string> tops;
  for (WorkTree& tree : work_trees_of(files, git_directory)) {
    if (main_repository(files, tree.top) == git_directory) tops.push_back(std::move(tree.top));
  }
  return tops;
}

std::vector<Redirection> redirections(const FileSystem& files, const PathSet& paths,
                                      const std::function<Configuration()>& global) {
  std::optional<Configuration> shared;
  std::vector<Redirection> found;
  for (const std::string& path : paths) {
    const std::string directory(name_of(path) == "config" ? parent_of(path) : path);
    const bool is_candidate = name_of(path) == "config" || name_of(path) == ".git";
    if (!is_candidate) continue;
    // Following a pointer only adds denies, so it need not be trusted.
    const std::string actual =
        name_of(directory) == ".git"
            ? pointer_target(files, std::string(parent_of(directory))).value_or(directory)
            : directory;
    if (!is_file(files, child_of(actual, "HEAD")) ||
        (actual != directory && !is_file(files, child_of(actual, "config"))))
      continue;
    if (!shared) shared = global();
    add_redirections(files, actual, directory, *shared, found);
  }
  return found;
}

}  // namespace dshc::git
