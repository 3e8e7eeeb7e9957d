#include "driver/gate/selection.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/import/import.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/discovery.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

class Selector {
 public:
  Selector(const Host& host, const Git& git, const RevisionHost& base, const GateRequest& request)
      : host_(host), git_(git), base_(base), request_(request), current_(eventual_path(host, ".")) {}

  Selection run() {
    for (const std::string& path : request_.paths.empty() ? std::vector<std::string>{"."} : request_.paths)
      add_named(path);
    add_projects_above(current_);

    // A submodule's policies are judged only if a dshc.yaml lists them, or as modules of other policies.
    const std::vector<std::string> own = listed({"--cached", "--others", "--exclude-standard"});
    add_policies(host_, own);
    add_policies(base_, base_.files(false));
    for (const auto& files : {own, listed({"--recurse-submodules"})})
      selection_.committable.insert(files.begin(), files.end());
    for (const std::string& file : selection_.committable) add_if_project(file);
    for (const std::string& file : base_.files(true)) add_if_project(file);
    return std::move(selection_);
  }

 private:
  [[nodiscard]] std::string name(const std::string& real) const {
    return relative_path(host_.os(), current_, real);
  }

  [[nodiscard]] bool is_searched(const std::string& file) const {
    return std::ranges::any_of(searched_,
                               [&](const std::string& directory) { return is_within(file, directory); });
  }

  void add_policies(const Host& side, const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      if (!is_searched(file)) continue;
      if (has_policy_extension(name_of(file))) selection_.policies.emplace(name(file), false);
      for (const std::string& path :
           request_.agents ? settings_at(side, name(file)) : std::vector<std::string>{})
        selection_.policies.emplace(path, false);
    }
  }

  [[nodiscard]] std::vector<std::string> listed(Git::Arguments options) const {
    options.insert(options.begin(), {"ls-files", "-z"});
    std::vector<std::string> files = git_.records(options);
    for (std::string& file : files) file = path_from(host_.os(), git_.top(), file);
    return files;
  }

  [[nodiscard]] bool is_project(const std::string& path) const {
    if (name_of(path) == kProjectFile) return true;
    return (path.ends_with(".yaml") || path.ends_with(".yml")) && !request_.from &&
           !import::recognise(host_.read(path, ReadRule::kRegularFile));
  }

  void add_named(const std::string& path) {
    const Os os = host_.os();
    const bool is_directory = host_.status(path, LastLink::kFollow).kind == FileKind::kDirectory;
    const std::string directory =
        eventual_path(host_, is_directory ? path : path_from(os, directory_of(os, path), "."));
    if (!is_within(directory, git_.top()))
      throw Failure(sformat("`{}` is outside the repository", path), "name a file that git knows");
    add_projects_above(directory);
    if (is_directory) {
      searched_.push_back(directory);
    } else if (!is_project(path)) {
      selection_.policies[normalized(os, path)] = true;
    } else if (host_.status(path, LastLink::kKeep).exists() || base_.status(path, LastLink::kKeep).exists()) {
      selection_.projects.insert(name(path_from(os, directory, name_of(path))));
    } else {
      throw Failure(sformat("there is no `{}`, here or at the base", path), "check the path");
    }
  }

  void add_projects_above(const std::string& directory) {
    for (const Host* side : std::array<const Host*, 2>{&host_, &base_}) {
      for (const std::string& file : projects_above(*side, directory).own) {
        if (is_within(file, git_.top())) selection_.projects.insert(name(file));
      }
    }
  }

  void add_if_project(const std::string& file) {
    if (name_of(file) == kProjectFile && (is_searched(file) || is_within(file, current_)))
      selection_.projects.insert(name(file));
  }

  const Host& host_;
  const Git& git_;
  const RevisionHost& base_;
  const GateRequest& request_;
  std::string current_;
  /// The real paths of the directories whose policies are all judged.
  std::vector<std::string> searched_;
  Selection selection_;
};

}  // namespace

Selection select_files(const Host& host, const Git& git, const RevisionHost& base,
                       const GateRequest& request) {
  return Selector(host, git, base, request).run();
}

}  // namespace dshc::driver
