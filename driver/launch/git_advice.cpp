#include "driver/launch/git_advice.hpp"

#include "compiler/files/git/config.hpp"
#include "driver/policies/items.hpp"
#include "driver/policies/tracked_secrets.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

std::string real_directory(const FileView& view, const char* parameter) {
  return view.files->real_path("/", view.effective.bound().directory(parameter).value_or(""));
}

bool may_read(const FileView& view, const std::string& path) {
  return view.effective.allowed(Axis::kRead).contains(view.files->real_path("/", path));
}

}  // namespace

std::vector<std::string> unreadable_git_settings(const FileView& view) {
  const std::string git_directory = real_directory(view, "GIT_DIR");
  if (!may_read(view, git_directory)) return {};
  git::Configuration configuration(*view.files, view.effective.bound().directory("HOME").value_or(""));
  configuration.add_global();
  configuration.add(child_of(git_directory, "config"));
  std::vector<std::string> notices;
  for (const git::Include& include : configuration.includes()) {
    if (!may_read(view, include.included_by) || may_read(view, include.path) ||
        !view.files->status(view.files->real_path("/", include.path)).is_regular ||
        !configuration.may_apply(include, git_directory))
      continue;
    add_once(notices,
             sformat("git cannot read `{}`, which `{}` includes; unless it holds a credential, add: "
                     "allow read {}",
                     include.path, include.included_by, item_for(view.effective.bound(), include.path)));
  }
  return notices;
}

std::optional<std::string> hidden_tracked_files(const FileView& view, EnvironmentFiles which) {
  const std::string workspace = real_directory(view, "WORKSPACE");
  const auto is_hidden = [&](const std::string& path) {
    return is_environment_file(name_of(path)) &&
           (name_of(path) == ".env") == (which == EnvironmentFiles::kPlain) && !may_read(view, path) &&
           may_read(view, std::string(parent_of(path)));
  };
  // A large index takes a while to read. Unless the tree was not searched, the view shows whether there is
  // need.
  bool is_needed = !view.served.empty();
  view.root.for_each([&](const FileNode& node) { is_needed = is_needed || is_hidden(node.path); });
  if (!is_needed || !may_read(view, real_directory(view, "GIT_DIR"))) return std::nullopt;
  std::vector<std::string> paths = tracked_secrets(view.effective, *view.files, workspace);
  std::erase_if(paths, [&](const std::string& path) { return !is_hidden(path); });
  if (paths.empty()) return std::nullopt;
  constexpr std::size_t kMostNamed = 20;
  paths.resize(std::min(paths.size(), kMostNamed));
  return sformat(
      "git cannot work on a secret that it tracks; unless its working copy holds a credential, add: {}",
      exposing_statement(view.effective.bound(), paths));
}

}  // namespace dshc::driver
