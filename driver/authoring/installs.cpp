#include "driver/authoring/installs.hpp"

#include "compiler/files/walk.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/host/path_text.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/items.hpp"
#include "driver/policies/places.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// Whether a directory may hold more of the user's files than one installation, and so must not be allowed as
/// a whole.
bool is_shared_directory(const User& user, const std::string& directory) {
  if (components_of(directory).size() < 2 || Places(user).is_shared(directory) ||
      directory == user.path("$WORKSPACE"))
    return true;
  return user.files.status(child_of(directory, ".git")).exists() && !name_of(directory).starts_with('.');
}

/// The paths that the program at `file` needs to read: its installation's directories, or else only the file.
std::vector<std::string> installation_of(const User& user, const std::string& file) {
  constexpr std::string_view kPackages = "/node_modules";
  if (const std::size_t at = file.find(sformat("{}/", kPackages)); at != std::string::npos)
    return {file.substr(0, at + kPackages.size())};
  // Homebrew's packages use each other. Its `etc` and `var` hold passwords and databases.
  if (const std::size_t at = file.find("/Cellar/"); at != std::string::npos)
    return {file.substr(0, at) + "/Cellar", file.substr(0, at) + "/lib", file.substr(0, at) + "/opt"};
  const std::string directory(parent_of(file));
  const std::string prefix(parent_of(directory));
  const bool is_in_prefix = name_of(directory).ends_with("bin") || name_of(directory) == "shims";
  return {is_in_prefix && !is_shared_directory(user, prefix) ? prefix : file};
}

/// The program that a script's first line names, or "".
std::string interpreter_of(const User& user, const std::string& file) {
  const std::string head = user.files.host().peek(user.files.spelled(file), 256);
  if (!head.starts_with("#!")) return "";
  for (const std::string& word : split(head.substr(2, head.find_first_of("\r\n") - 2), ' ')) {
    if (word.empty() || word.starts_with('-') || name_of(word) == "env") continue;
    return word.starts_with('/') ? word : find_on_path(user, word);
  }
  return "";
}

/// The version manager, of those that have a module of their own, that has installed a program; or "".
std::string manager_of(const User& user, const std::string& path) {
  if (path.find("/mise/") != std::string::npos) return "mise";
  if (path.find("/.asdf/") != std::string::npos) return "asdf";
  return user.files.status(child_of(parent_of(parent_of(path)), "conda-meta")).exists() ? "conda" : "";
}

/// Adds to `needed` the paths that it takes to start the program that is found at `path`.
void add_needs(const User& user, const std::string& path, PathSet& needed) {
  constexpr int kMostInterpreters = 3;
  std::string next = path;
  for (int depth = 0; depth <= kMostInterpreters && !next.empty(); ++depth) {
    const std::string real = user.files.real_path("/", next);
    for (const std::string& each : installation_of(user, real)) needed.insert(each);
    if (const std::string directory(parent_of(next)); real != next)
      needed.insert(is_shared_directory(user, directory) ? next : directory);
    next = interpreter_of(user, real);
  }
}

}  // namespace

std::string find_on_path(const User& user, const std::string& program) {
  const Host& host = user.files.host();
  for (const std::string& listed : directories_in(host, "PATH")) {
    const auto directory =
        has_root(host.os(), listed) ? user.files.from_host(normalized(host.os(), listed)) : std::nullopt;
    if (!directory) continue;
    std::string path = child_of(*directory, host.os() == Os::kWindows ? program + ".exe" : program);
    const std::string real = user.files.real_path("/", path);
    const std::string workspace = user.path("$WORKSPACE");
    if (!is_within(user.files.real_path("/", *directory), workspace) && !is_within(real, workspace) &&
        user.files.status(real).is_regular && host.permits(user.files.spelled(real), Permission::kExecute))
      return path;
  }
  return "";
}

void allow_installs(Draft& draft, std::size_t paragraph, const std::vector<std::string>& programs,
                    const std::vector<std::string>& homes) {
  PathSet needed;
  for (const std::string& program : programs) {
    const std::string path = find_on_path(draft.user(), program);
    if (path.empty()) continue;
    add_needs(draft.user(), path, needed);
    if (const std::string manager = manager_of(draft.user(), path); !manager.empty()) {
      draft.use(paragraph, "std/tools/" + manager, "it has installed " + program);
      add_needs(draft.user(), find_on_path(draft.user(), manager), needed);
    }
  }
  for (const std::string& variable : homes) {
    const User user = draft.user();
    const std::string value = user.variable(variable);
    const std::string home = value.starts_with('/') ? user.files.real_path("/", value) : "/";
    if (!is_shared_directory(user, home)) needed.insert(home);
  }
  // A directory comes before what is in it, which is then readable already.
  for (const std::string& path : needed) {
    const User user = draft.user();
    const EffectivePolicy& effective = user.effective;
    // A module may grant only parts of a prefix, and leave its keys and caches out.
    const bool is_known = effective.allowed(Axis::kRead).contains(path) ||
                          effective.allowed(Axis::kRead).contains(child_of(path, "bin"));
    if (is_known || effective.restricting(Axis::kRead, path) != nullptr) continue;
    const std::string statement = "allow read " + item_for(effective.bound(), path);
    if (effective.covered_by(effective.policy().personal).contains(path)) {
      draft.remark(paragraph, "It is installed among personal files: " + statement);
    } else {
      draft.add(paragraph, statement, "where it is installed");
    }
  }
}

}  // namespace dshc::driver
