#include "compiler/host/host_paths.hpp"

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {

std::string absolute_path(const Host& host, std::string_view path) {
  std::string whole = path_from(host.os(), host.process().directory, path);
  if (!has_root(host.os(), whole))
    throw Failure(sformat("cannot find `{}`: the current directory has been removed", path),
                  "change to another one");
  return whole;
}

std::string from_current_directory(const Host& host, const std::string& path) {
  return relative_path(host.os(), eventual_path(host, "."), path);
}

std::optional<std::string> find_real_path(const Host& host, const std::string& path) {
  try {
    return host.real_path(path);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

std::string eventual_path(const Host& host, const std::string& path) {
  const Os os = host.os();
  const std::string whole = path_from(os, host.process().directory, path);
  for (std::string existing = whole; existing != root_of(os, whole); existing = directory_of(os, existing)) {
    if (const auto real = find_real_path(host, existing))
      return normalized(os, *real + "/" + whole.substr(existing.size()));
  }
  return normalized(os, whole);
}

std::string comparable_path(const Host& host, const std::string& path) {
  if (host.os() == Os::kLinux) return eventual_path(host, path);
  std::vector<std::string> names = split(fold_case_and_form(eventual_path(host, path)), '/');
  for (std::string& name : names) {
    if (host.os() == Os::kWindows) name.erase(name.find_last_not_of(". ") + 1);
  }
  return join(names, "/");
}

bool is_same_file(const Host& host, const std::string& a, const std::string& b) {
  const FileStatus first = host.status(a, LastLink::kFollow);
  const FileStatus second = host.status(b, LastLink::kFollow);
  return first.exists() && second.exists() && first.inode == second.inode;
}

bool is_top_directory(const Host& host, const std::string& directory) {
  return is_same_file(host, directory, path_from(host.os(), directory, ".."));
}

std::optional<std::string> repository_around(const Host& host, const std::string& directory) {
  const Os os = host.os();
  for (std::string above = eventual_path(host, directory); above != "/"; above = directory_of(os, above)) {
    if (host.status(path_from(os, above, ".git"), LastLink::kFollow).exists()) return above;
    if (above == root_of(os, above)) break;
  }
  return std::nullopt;
}

std::vector<std::string> directories_in(const Host& host, const std::string& name) {
  std::vector<std::string> directories;
  const auto variable = host.process().environment.find(name);
  if (variable == host.process().environment.end()) return directories;
  for (const std::string& entry : split(variable->second, host.os() == Os::kWindows ? ';' : ':')) {
    if (!entry.empty()) directories.push_back(host_path(host.os(), entry));
  }
  return directories;
}

bool holds_exactly(const Host& host, const std::string& path, std::string_view bytes) {
  const auto real = find_real_path(host, path);
  // Read one byte more, to tell the file from a longer one with the same start.
  return real && host.status(*real, LastLink::kKeep).is_regular &&
         host.peek(*real, bytes.size() + 1) == bytes;
}

void make_directories(Host& host, const std::string& path, std::vector<std::string>& made) {
  std::string directory(root_of(host.os(), path));
  for (const std::string_view name : components_of(std::string_view(path).substr(directory.size()))) {
    directory = path_from(host.os(), directory, name);
    if (host.status(directory, LastLink::kFollow).exists()) continue;
    try {
      host.make_directory(directory);
      made.push_back(directory);
    } catch (const SystemError&) {
      // Another process may have made the directory since it was found missing.
      if (host.status(directory, LastLink::kFollow).kind == FileKind::kDirectory) continue;
      // For a dangling link the system reports "File exists", which would mislead the user.
      if (host.status(directory, LastLink::kKeep).exists())
        throw SystemError(static_cast<int>(std::errc::not_a_directory));
      throw;
    }
  }
}

}  // namespace dshc
