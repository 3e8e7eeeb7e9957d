#include "driver/policies/discovery.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/import/detection.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {
namespace {

/// What a search does about a directory that the user may not read.
enum class Unreadable { kFail, kSkip };

bool is_directory(const Host& host, const std::string& path) {
  return host.status(path, LastLink::kFollow).kind == FileKind::kDirectory;
}

bool is_settings_file(const Host& host, const std::string& path) {
  const std::string absolute = normalized(host.os(), absolute_path(host, path));
  const auto is_dependency = [&](const char* folder) {
    return ("/" + path).find(folder) != std::string::npos;
  };
  if (!import::may_hold_settings(absolute) ||
      std::ranges::any_of(std::array{"/node_modules/", "/site-packages/"}, is_dependency) ||
      is_directory(host, path))
    return false;
  try {
    return import::is_settings(host.read(path, ReadRule::kRegularFile));
  } catch (const Failure&) {
    // Whoever goes on to load it will report why it cannot be read.
    return true;
  }
}

/// What the search of one directory leaves out: what the user has excluded, and what each dshc.yaml in, above
/// or beneath it has.
class Exclusions {
 public:
  Exclusions(const Context& context, const std::string& top, const PolicySearch& search)
      : context_(context), host_(context.host), is_reporting_(search.reports_excluded) {
    for (const std::string& path : search.excluded) add(path);
    for (const std::string& file : projects_above(host_, eventual_path(host_, top)).own) add_project(file);
  }

  /// Removes the excluded entries of `directory`, which is searched before any directory beneath it.
  void filter(const std::string& directory, std::vector<DirectoryEntry>& entries) {
    const Os os = host_.os();
    if (std::ranges::count(entries, kProjectFile, &DirectoryEntry::name) != 0)
      add_project(path_from(os, directory, kProjectFile));
    if (paths_.empty()) return;
    const std::string real = eventual_path(host_, directory);
    std::erase_if(entries, [&](const DirectoryEntry& entry) {
      const bool is_excluded = paths_.contains(path_from(os, real, entry.name));
      if (is_excluded && is_reporting_)
        context_.observer.notice(
            sformat("`{}` is excluded", normalized(os, path_from(os, directory, entry.name))));
      return is_excluded;
    });
  }

 private:
  /// A link at the end of `path` is not followed: excluding a link must not exclude what it leads to.
  void add(const std::string& path) {
    const Os os = host_.os();
    const std::string absolute = normalized(os, absolute_path(host_, path));
    paths_.insert(path_from(os, eventual_path(host_, directory_of(os, absolute)), name_of(absolute)));
  }

  /// A file that is unreadable or has a mistake excludes nothing. The loader reports it.
  void add_project(const std::string& file) {
    try {
      const Project project = read_project(host_, host_.read(file, ReadRule::kRegularFile));
      if (!project.errors.empty()) return;
      for (const std::string& path : project.excluded) add(path);
    } catch (const Failure&) {
      // Excluding nothing is safe.
    }
  }

  const Context& context_;
  const Host& host_;
  bool is_reporting_;
  /// Absolute, and with a real path for the directory.
  std::set<std::string> paths_;
};

/// Sorted. The search enters neither `.git` nor links to directories.
std::vector<std::string> policies_beneath(const Context& context, const std::string& top,
                                          Unreadable unreadable, bool with_settings = false,
                                          Exclusions* exclusions = nullptr) {
  Progress progress(&context.observer, "searching for policies");
  std::vector<std::string> found;
  for (std::vector<std::string> pending{top}; !pending.empty();) {
    const std::string directory = std::move(pending.back());
    pending.pop_back();
    progress.count_directory();
    try {
      std::vector<DirectoryEntry> entries = context.host.list(directory, {});
      if (exclusions != nullptr) exclusions->filter(directory, entries);
      for (const auto& [name, kind] : entries) {
        const std::string path = path_from(context.host.os(), directory, name);
        if (kind == FileKind::kDirectory && name != ".git") pending.push_back(path);
        if (has_policy_extension(name) && !is_directory(context.host, path))
          found.push_back(normalized(context.host.os(), path));
        if (with_settings && kind != FileKind::kDirectory)
          std::ranges::move(settings_at(context.host, normalized(context.host.os(), path)),
                            std::back_inserter(found));
      }
    } catch (const SystemError& error) {
      if (unreadable == Unreadable::kSkip && error.is(std::errc::permission_denied)) continue;
      throw Failure(sformat("cannot search `{}`: {}", top, error.message()),
                    "check the permissions beneath it");
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace

bool has_policy_extension(std::string_view name) {
  constexpr std::string_view kExtension = ".dsh";
  return name.size() > kExtension.size() &&
         fold_case(name.substr(name.size() - kExtension.size())) == kExtension;
}

std::vector<std::string> settings_at(const Host& host, const std::string& path) {
  if (is_settings_file(host, path)) return {path};
  std::vector<std::string> found;
  if (!import::may_hold_settings(path + "/settings.json") &&
      !import::may_hold_settings(path + "/config.toml"))
    return found;
  if (host.status(path, LastLink::kKeep).kind != FileKind::kLink) return found;
  for (const std::string& directory : {path, path + "/rules", path + "/policies"}) {
    for (const DirectoryEntry& entry :
         is_directory(host, directory) ? host.list(directory, {}) : std::vector<DirectoryEntry>{}) {
      const std::string file = path_from(host.os(), directory, entry.name);
      if (is_settings_file(host, file)) found.push_back(file);
    }
  }
  return found;
}

std::vector<std::string> policies_at(const Context& context, const std::string& path,
                                     const PolicySearch& search) {
  if (!is_directory(context.host, path)) return {path};
  Exclusions exclusions(context, path, search);
  std::vector<std::string> found =
      policies_beneath(context, path, Unreadable::kFail, search.with_settings, &exclusions);
  if (found.empty() && search.with_settings)
    throw Failure(sformat("no policy and no agent's settings found in `{}`", path), "name the file itself");
  if (found.empty())
    throw Failure(sformat("no policy found in `{}`", path), "policies are files named *.dsh");
  return found;
}

std::set<std::string> used_files(const Policy& policy) {
  std::set<std::string> files(policy.paths.begin(), policy.paths.end());
  files.erase(policy.identity);
  return files;
}

std::vector<Loaded> users_of(const Context& context, const std::set<std::string>& identities,
                             const std::string& directory) {
  std::vector<Loaded> users;
  // A work tree may hold directories that the user cannot read, such as a container's volume. git cannot read
  // them either, so they hold no policy that could be committed.
  PolicyLoader loader(context.host);
  std::string top = repository_around(context.host, directory).value_or(directory);
  if (!has_root(context.host.os(), directory)) top = from_current_directory(context.host, top);
  for (const std::string& path : policies_beneath(context, top, Unreadable::kSkip)) {
    if (!context.host.status(path, LastLink::kFollow).is_regular) continue;
    Loaded loaded = loader.load(path);
    std::set<std::string> files = used_files(*loaded.policy);
    for (const Ceiling& ceiling : loaded.policy->ceilings)
      files.insert(ceiling.policy->paths.begin(), ceiling.policy->paths.end());
    if (std::ranges::any_of(files, [&](const std::string& file) { return identities.contains(file); }))
      users.push_back(std::move(loaded));
  }
  return users;
}

bool is_incompleteness(const Diagnostic& finding) {
  constexpr std::array kCodes{Code::kAxisUncovered, Code::kUnknownSet, Code::kUnknownMode,
                              Code::kUnknownParameter, Code::kConflict};
  return std::ranges::count(kCodes, finding.code) != 0;
}

bool is_incomplete(const Loaded& loaded) {
  Diagnostics findings = loaded.errors;
  if (findings.empty()) check_policy(*loaded.policy, {.values = {}, .warnings = false}, findings);
  return std::ranges::any_of(findings, is_incompleteness);
}

}  // namespace dshc::driver
