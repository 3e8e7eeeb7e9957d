#include "driver/policies/default_policy.hpp"

#include "compiler/files/machine.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// The real path of the home directory, or "".
std::string home_of(const FileSystem& files) {
  const Environment& variables = files.host().process().environment;
  const auto home = variables.find("HOME");
  return home == variables.end() ? "" : files.real_path("/", home->second);
}

}  // namespace

std::optional<std::string> current_workspace(const FileSystem& files) {
  const auto directory = files.from_host(files.host().process().directory);
  return directory ? find_workspace(files, *directory, home_of(files)) : std::nullopt;
}

std::string default_policy(const Context& context) {
  if (context.host.process().directory.empty()) throw current_directory_is_gone();
  const FileSystem files = context.files();
  const auto workspace = current_workspace(files);
  if (!workspace)
    throw Failure("no policy is named, and this is no project's directory",
                  "change to the project, or name a policy");
  const std::string path = child_of(*workspace, kDefaultPolicyName);
  if (files.status(path).kind == FileKind::kMissing) {
    throw Failure(
        sformat("no policy is named, and `{}` has no `{}`", files.spelled(*workspace), kDefaultPolicyName),
        "write one there with `dshc init`, or name a policy");
  }
  return from_current_directory(context.host, files.spelled(path));
}

std::string default_policy_to_run(const Context& context) {
  std::string policy = default_policy(context);
  const FileSystem files = context.files();
  const std::string workspace = current_workspace(files).value();
  const std::string home = home_of(files);
  for (std::string_view outer = parent_of(workspace); outer != "/" && outer != home;
       outer = parent_of(outer)) {
    const auto holds = [&](const char* name) { return files.status(child_of(outer, name)).exists(); };
    if (!holds(".git") && !holds(kDefaultPolicyName)) continue;
    throw Failure(sformat("`{}` lies inside the project `{}`, where a confined command could have written it",
                          child_of(workspace, kDefaultPolicyName), outer),
                  sformat("if you trust it, name it: dshc run {} -- COMMAND", policy));
  }
  return policy;
}

}  // namespace dshc::driver
