#include "cli/discovery.hpp"

#include <filesystem>

#include "compiler/checks/check.hpp"
#include "compiler/host/progress.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> policies_beneath(const std::string& path, fs::directory_options options) {
  std::error_code error;
  std::vector<std::string> found;
  Progress progress("searching for policies");
  for (fs::recursive_directory_iterator entry(path, options, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_directory(ignored)) progress.count_directory();
    if (entry->path().filename() == ".git") entry.disable_recursion_pending();
    if (fold_case(entry->path().extension().string()) == ".dsh" && !entry->is_directory(ignored)) {
      found.push_back(entry->path().lexically_normal().string());
    }
  }
  if (error)
    throw Failure(sformat("cannot search `{}`: {}", path, error.message()),
                  "check the permissions beneath it");
  std::ranges::sort(found);
  return found;
}

std::string repository_around(const std::string& directory) {
  std::error_code ignored;
  for (fs::path above = directory; !fs::equivalent(above, "/", ignored) && !ignored; above /= "..") {
    if (fs::exists(above / ".git", ignored)) return above.string();
  }
  return directory;
}

}  // namespace

std::vector<std::string> policies_at(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<std::string> found = policies_beneath(path, fs::directory_options::none);
  if (found.empty())
    throw Failure(sformat("no policy found in `{}`", path), "policies are files named *.dsh");
  return found;
}

std::set<std::string> used_files(const Policy& policy, bool ceilings) {
  std::set<std::string> files(policy.paths.begin(), policy.paths.end());
  files.erase(policy.identity);
  for (const Ceiling& ceiling : ceilings ? policy.ceilings : std::vector<Ceiling>{})
    files.insert(ceiling.policy->paths.begin(), ceiling.policy->paths.end());
  return files;
}

std::vector<Loaded> users_of(const std::set<std::string>& identities, const std::string& directory) {
  std::vector<Loaded> users;
  // A repository may hold a container's volume, which git cannot read either.
  for (const std::string& path :
       policies_beneath(repository_around(directory), fs::directory_options::skip_permission_denied)) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) continue;
    Loaded loaded = load(path);
    const auto is_wanted = [&](const std::string& file) { return identities.contains(file); };
    if (std::ranges::any_of(used_files(*loaded.policy, true), is_wanted)) users.push_back(std::move(loaded));
  }
  return users;
}

bool is_incomplete(const Loaded& loaded) {
  Diagnostics findings = loaded.errors;
  if (findings.empty()) check_policy(*loaded.policy, {.values = {}, .warnings = false}, findings);
  return std::ranges::any_of(findings, is_left_to_others);
}

bool is_left_to_others(const Diagnostic& finding) {
  constexpr std::array kCodes{"axis-uncovered", "unknown-set", "unknown-mode", "unknown-parameter",
                              "conflict"};
  return std::ranges::count(kCodes, finding.code) != 0;
}

}  // namespace dshc::cli
