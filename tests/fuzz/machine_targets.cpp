// The fuzz targets for what dshc reads on a user's machine besides policies, and which a command may have
// written.
#include "compiler/files/git/index.hpp"
#include "compiler/files/git/repository.hpp"
#include "compiler/resolve/load.hpp"
#include "driver/compile/outputs.hpp"
#include "driver/programs/registries.hpp"
#include "runtime/events/denials.hpp"
#include "tests/driver/memory_host.hpp"
#include "tests/fuzz/promises.hpp"
#include "tests/fuzz/targets.hpp"

namespace fuzz {
namespace {

using namespace dshc;

/// The bytes are the settings and the index of a repository and of its submodule, and a file of settings that
/// can be included. They are also the settings that `git -c` hands on.
void fuzz_git(const std::string& bytes) {
  test::MemoryHost host;
  for (const char* path :
       {".git/config", ".git/index", "sub/.git/config", "sub/.git/index", "more", "linked/.git"})
    host.write(path, bytes);
  host.context.environment["GIT_CONFIG_PARAMETERS"] = bytes;
  const FileSystem files(host);
  const std::string top = host.context.directory;
  try {
    git::Configuration configuration(files, "/home/u");
    configuration.add_global();
    configuration.add(top + "/.git/config");
    for (const git::Include& include : configuration.includes())
      static_cast<void>(configuration.may_apply(include, top + "/.git"));
    for (const git::Redirection& each :
         git::redirections(files, {top + "/.git"}, [&] { return git::Configuration(files, "/home/u"); }))
      promise(each.actual.starts_with('/'), "what git would use is an absolute path");
    promise(!git::outer_git_directory(files, top + "/linked"),
            "a pointer is not trusted unless it is returned");
    git::tracked_files(files, top, [](std::string_view /*name*/) { return true; });
  } catch (const Failure& failure) {
    promise(!failure.message().empty(), "a refusal has a cause");
  }
}

void fuzz_project(const std::string& bytes) {
  const test::MemoryHost host;
  const driver::Project project = driver::read_project(host, {"dshc.yaml", bytes});
  Diagnostics errors = project.errors;
  for (const driver::ProjectPolicy& entry : project.policies) driver::read_outputs(host, entry, errors);
  check_diagnostics(errors);
  for (const std::string& path : project.excluded)
    promise(!path.starts_with('/') && !(path + "/").starts_with("../"),
            "an exclusion lies beneath its project");
}

const Policy& agents_policy() {
  static const Policy policy = [] {
    Diagnostics errors;
    return load_policy({"policy", "use \"preset/coding-agent\""}, nullptr, errors);
  }();
  return policy;
}

/// The first byte chooses a toolchain. The rest is each of its files of settings, what it prints when it is
/// asked for its registries, and a command's error messages.
void fuzz_programs(const std::string& bytes) {
  static const std::vector<driver::Toolchain> all = driver::toolchains();
  static const EffectivePolicy effective(
      std::make_shared<const BoundPolicy>(
          agents_policy(), Os::kLinux,
          Values{{"HOME", "/home/u"}, {"WORKSPACE", "/home/u/ws"}, {"TMPDIR", "/tmp"}}),
      0);
  if (bytes.empty()) return;
  const driver::Toolchain& toolchain = all[static_cast<unsigned char>(bytes.front()) % all.size()];
  const std::string text = bytes.substr(1);

  test::MemoryHost host;
  const FileSystem files(host);
  const driver::User user{files, effective, host.context.environment};
  for (const driver::SettingsFile& file : toolchain.settings) host.write(user.path(file.path), text);
  files.clear_cache();
  for (const driver::RegistrySetting& setting : registry_settings(user, toolchain, {})) {
    promise(driver::origin_of(setting.url).find('@') == std::string::npos, "an origin holds no password");
    Diagnostics errors;
    const std::string statement = carrying_statement(agents_policy(), setting);
    const Policy carrying = load_policy({"policy", statement}, nullptr, errors);
    promise(carrying.rules.empty() && carrying.setenvs.size() <= 1, "an address stays text in a policy");
  }
  for (const driver::RegistryQuery& query : toolchain.queries) driver::addresses_in(text, query);

  runtime::DenialFinder finder;
  finder.observe(text);
  std::vector<std::string> problems;
  static_cast<void>(finder.report(effective, files, host.context.directory, {}, problems));
}

}  // namespace

Targets machine_targets() {
  return {{"git", fuzz_git}, {"project", fuzz_project}, {"programs", fuzz_programs}};
}

}  // namespace fuzz
