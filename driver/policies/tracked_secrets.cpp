#include "driver/policies/tracked_secrets.hpp"

#include "compiler/files/git/index.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {

bool is_environment_file(std::string_view name) { return name == ".env" || name.starts_with(".env."); }

std::vector<std::string> tracked_secrets(const EffectivePolicy& effective, const FileSystem& files,
                                         const std::string& workspace) {
  std::vector<std::string> paths = git::tracked_files(files, workspace, is_environment_file);
  for (std::string& path : paths) path = child_of(workspace, path);
  std::erase_if(paths, [&](const std::string& path) {
    const std::string_view name = std::string_view(path).substr(workspace.size());
    return printable(name) != name || name.ends_with(' ') || name.find("/../") != std::string::npos ||
           !effective.secrets(Domain::kPath).all().contains(path);
  });
  return paths;
}

std::string exposing_statement(const BoundPolicy& bound, const std::vector<std::string>& paths) {
  std::vector<std::string> items;
  items.reserve(paths.size());
  for (const std::string& path : paths) items.push_back(item_for(bound, path));
  return sformat("expose {} because \"git tracks {}\"", join(items, ", "), paths.size() == 1 ? "it" : "them");
}

}  // namespace dshc::driver
