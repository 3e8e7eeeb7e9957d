#include "compiler/files/machine.hpp"

#include "compiler/sets/path.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// Resolves the links in `path`, which starts at `base` if it is relative. A loop of links
/// is left unresolved.
std::string real_path(const FileSystem& files, const std::string& base, const std::string& path) {
  const std::string joined = path.starts_with('/') ? path : base + "/" + path;
  const auto resolved = files.resolve(joined);
  return resolved ? resolved->path : joined;
}

/// The nearest directory at or above `directory` that contains `.git`, or else `directory` itself. The home
/// directory and `/` are never chosen, and the search stops when it reaches either.
std::optional<std::string> find_workspace(const FileSystem& files, const std::string& directory,
                                          const std::string& home) {
  const auto too_wide = [&](std::string_view path) { return path == "/" || path == home; };
  for (std::string_view path = directory; !too_wide(path); path = parent_of(path)) {
    if (files.status(child_of(path, ".git")).kind != FileKind::kMissing) return std::string(path);
  }
  return too_wide(directory) ? std::nullopt : std::optional(directory);
}

/// If `workspace` is a linked Git worktree, returns the Git directory of its main repository. An earlier
/// sandboxed command may have written the worktree's `.git` pointer file, so the pointer is trusted only if
/// it leads out of the workspace to a repository that points back at this worktree.
std::optional<std::string> main_repository(const FileSystem& files, const std::string& workspace) {
  constexpr std::string_view kKey = "gitdir: ";
  const std::string pointer = child_of(workspace, ".git");
  const std::string line = files.first_line(pointer);
  if (!line.starts_with(kKey)) return std::nullopt;
  const std::string own = real_path(files, workspace, line.substr(kKey.size()));
  const std::string repository(parent_of(parent_of(own)));
  const std::string back = files.first_line(child_of(own, "gitdir"));
  const bool genuine = name_of(parent_of(own)) == "worktrees" && !is_within(own, workspace) &&
                       !back.empty() && real_path(files, own, back) == pointer &&
                       files.status(child_of(repository, "HEAD")).kind == FileKind::kFile;
  return genuine ? std::optional(repository) : std::nullopt;
}

}  // namespace

Values machine_values(const Policy& policy, const Values& given, const ProcessContext& process,
                      const FileSystem& files) {
  std::string directory = process.directory;
  if (!files.root().empty() && is_within(directory, files.root())) {
    directory = canonical_path("/" + directory.substr(files.root().size()), Os::kLinux).value();
  }
  std::map<std::string, Parameter> parameters;
  for (const Policy* each : policy.with_ceilings())
    parameters.insert(each->parameters.begin(), each->parameters.end());

  Values values = given;
  for (const auto& [name, parameter] : parameters) {
    const bool built_in = parameter.span.source == nullptr;
    const auto variable = process.environment.find(name);
    if ((parameter.from_env || name == "HOME" || name == "TMPDIR") && variable != process.environment.end() &&
        variable->second.find_first_not_of(" \t") != std::string::npos) {
      values.emplace(name, variable->second);
    }
    const auto value = values.find(name);
    if (value == values.end() || !parameter.in_path) continue;
    std::string& text = value->second;
    if (text.empty() || text.starts_with('~') || starts_with_drive(text)) continue;
    // A relative value given for a parameter that the policy declares is left as it is: it starts at the
    // workspace, as the parameter's default would. Any other relative value starts at the current directory.
    const bool from_here = !text.starts_with('/') && (built_in || !given.contains(name));
    if (from_here) text = sformat("{}/{}", directory, text);
    if (!text.starts_with('/')) continue;
    // Links in the value are not resolved here, because view_of() decides whether each is safe to follow.
    // Removing a `..` that comes after a link would hide the link from that decision, so such a
    // value is refused.
    const std::size_t last_up = (text + "/").rfind("/../");
    const auto crossed = last_up == std::string::npos ? std::nullopt : files.resolve(text.substr(0, last_up));
    if (crossed && !crossed->links.empty()) {
      throw Failure(sformat("the value of `{}` has `..` after the link `{}`", name, crossed->links.front()),
                    "give its real path");
    }
    if (from_here || last_up != std::string::npos) text = canonical_path(text, Os::kLinux).value();
  }
  values.emplace("TMPDIR", "/tmp");
  if (!values.contains("WORKSPACE") && directory.starts_with('/')) {
    const std::string home = values.contains("HOME") ? real_path(files, directory, values["HOME"]) : "";
    if (auto workspace = find_workspace(files, directory, home)) values.emplace("WORKSPACE", *workspace);
  }
  if (values.contains("WORKSPACE") && !values.contains("GIT_DIR")) {
    if (auto repository = main_repository(files, real_path(files, directory, values["WORKSPACE"]))) {
      values.emplace("GIT_DIR", *repository);
    }
  }
  return values;
}

void require_values(const EffectivePolicy& effective) {
  for (const Axis axis : kPathAxes) {
    (effective.allows(axis).all() | effective.denies(axis).all())
        .for_each_pattern([&](const Pattern& pattern, bool) {
          const std::string name = effective.bound().split(pattern.base()).parameter;
          if (name.empty()) return;
          const bool too_wide = name == "WORKSPACE" && !effective.bound().values().contains(name);
          throw Failure(
              sformat("`${}` has no value{}, and {} needs one", name,
                      too_wide ? " (the home directory and `/` are never taken for it)" : " on this system",
                      pattern.origin().place()),
              sformat("{}pass `-D {}=/...`", too_wide ? "change to the project's directory, or " : "", name));
        });
  }
}

}  // namespace dshc
