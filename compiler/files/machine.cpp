#include "compiler/files/machine.hpp"

#include "compiler/files/git/repository.hpp"
#include "compiler/host/path_text.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// The value of the variable `name`, if it has one that can be used for these files.
std::optional<std::string> variable_value(const ProcessContext& process, const FileSystem& files,
                                          const std::string& name, const Parameter& parameter) {
  const auto variable = process.environment.find(name);
  if (variable == process.environment.end() || variable->second.find_first_not_of(" \t") == std::string::npos)
    return std::nullopt;
  // A directory of a Windows machine is nowhere in the Linux file system that `--root` names.
  const bool foreign = parameter.in_path && files.host().os() == Os::kWindows && !files.has_drives();
  return foreign ? std::nullopt : std::optional(variable->second);
}

/// The value of the parameter `name` without `..`, and made absolute from `directory` if that is not empty.
std::string plain_value(const FileSystem& files, const std::string& name, const std::string& value,
                        const std::string& directory) {
  if (value.empty() || value.starts_with('~') || starts_with_drive(value)) return value;
  if (files.has_drives()) {
    // Windows removes `..` from the text of a path before it follows any link.
    return directory.empty() ? value
                             : normalized(Os::kWindows, path_from(Os::kWindows, files.spelled(directory),
                                                                  host_path(Os::kWindows, value)));
  }
  std::string text = path_from(Os::kLinux, directory, value);
  if (!text.starts_with('/')) return text;
  // Links in the value are not resolved here, because view_of() decides whether each is safe to follow.
  // Removing a `..` that comes after a link would hide the link from that decision, so such a value is
  // refused.
  const std::size_t last_up = (text + "/").rfind("/../");
  const auto crossed = last_up == std::string::npos ? std::nullopt : files.resolve(text.substr(0, last_up));
  if (crossed && !crossed->links.empty()) {
    throw Failure(sformat("the value of `{}` has `..` after the link `{}`", name, crossed->links.front()),
                  "give its real path");
  }
  return text != value || last_up != std::string::npos ? normalized(Os::kLinux, text) : text;
}

}  // namespace

std::optional<std::string> find_workspace(const FileSystem& files, const std::string& directory,
                                          const std::string& home) {
  const auto too_wide = [&](std::string_view path) {
    if (!files.has_drives()) return path == "/" || path == home;
    return parent_of(path) == "/" || fold_case(path) == fold_case(home);
  };
  for (std::string_view path = directory; !too_wide(path); path = parent_of(path)) {
    if (files.status(child_of(path, ".git")).kind != FileKind::kMissing) return std::string(path);
  }
  return too_wide(directory) ? std::nullopt : std::optional(directory);
}

Failure current_directory_is_gone() {
  return Failure("the current directory has been removed, so there is no workspace",
                 "change to the project's directory");
}

Values machine_values(const Policy& policy, const Values& given, const ProcessContext& process,
                      const FileSystem& files) {
  const std::string directory = files.from_host(process.directory).value_or("");
  std::map<std::string, Parameter> parameters;
  for (const Policy* each : policy.with_ceilings())
    parameters.insert(each->parameters.begin(), each->parameters.end());

  Values values = given;
  for (const auto& [name, parameter] : parameters) {
    if (parameter.from_env || name == "HOME" || name == "TMPDIR") {
      if (const auto variable = variable_value(process, files, name, parameter))
        values.emplace(name, *variable);
    }
    const auto value = values.find(name);
    if (value == values.end() || !parameter.in_path) continue;
    // A relative value given for a parameter that the policy declares is left as it is: it starts at the
    // workspace, as the parameter's default would. Any other relative value starts at the current directory.
    const bool from_workspace = !parameter.is_built_in() && given.contains(name);
    value->second = plain_value(files, name, value->second, from_workspace ? "" : directory);
  }
  values.emplace("TMPDIR", "/tmp");
  if (!values.contains("WORKSPACE") && !directory.empty()) {
    const std::string home = values.contains("HOME") ? files.real_path(directory, values["HOME"]) : "";
    if (const auto workspace = find_workspace(files, directory, home))
      values.emplace("WORKSPACE", files.spelled(*workspace));
  }
  if (values.contains("WORKSPACE") && !values.contains("GIT_DIR")) {
    if (const auto repository =
            git::outer_git_directory(files, files.real_path(directory, values["WORKSPACE"])))
      values.emplace("GIT_DIR", files.spelled(*repository));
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
