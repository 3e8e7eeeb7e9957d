#include "runtime/launch/trusted.hpp"

#include "compiler/files/view.hpp"
#include "grammar/support/text.hpp"

namespace dshc::runtime {

std::optional<std::string> out_of_reach(const FileSystem& files, const Set& writable,
                                        const std::string& path) {
  const auto found = path.starts_with('/') ? files.resolve(path) : std::nullopt;
  if (!found || replaceable_link(*found, writable) != nullptr || writable.contains(found->path))
    return std::nullopt;
  return found->path;
}

std::optional<std::string> find_trusted(const FileSystem& files, const Set& writable, const std::string& name,
                                        const std::string& search_path) {
  for (const std::string& directory : split(search_path, ':')) {
    if (!directory.starts_with('/')) continue;
    auto path = out_of_reach(files, writable, child_of(directory, name));
    if (path && files.status(*path).kind == FileKind::kFile &&
        files.host().permits(*path, Permission::kExecute))
      return path;
  }
  return std::nullopt;
}

std::string search_path(const Environment& environment) {
  const auto path = environment.find("PATH");
  return path == environment.end() ? "/usr/local/bin:/usr/bin:/bin" : path->second;
}

}  // namespace dshc::runtime
