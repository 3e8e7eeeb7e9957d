#include "compiler/host/host_paths.hpp"

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc {

std::string directory_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  const std::size_t last = path.find_last_not_of('/', slash);
  return std::string(last == std::string_view::npos ? "/" : path.substr(0, last + 1));
}

std::string path_from(std::string_view directory, std::string_view path) {
  if (directory.empty() || path.starts_with('/')) return std::string(path);
  return sformat("{}{}{}", directory, directory.ends_with('/') ? "" : "/", path);
}

std::string normalized(std::string_view path) {
  const bool absolute = path.starts_with('/');
  std::vector<std::string> names;
  for (const std::string_view name : components_of(path)) {
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (name != ".." || !absolute) {
      names.emplace_back(name);
    }
  }
  if (absolute) return "/" + join(names, "/");
  return names.empty() ? "." : join(names, "/");
}

std::string absolute_path(const Host& host, std::string_view path) {
  std::string whole = path_from(host.process().directory, path);
  if (!whole.starts_with('/'))
    throw Failure(sformat("cannot find `{}`: the current directory has been removed", path),
                  "change to another one");
  return whole;
}

std::optional<std::string> find_real_path(const Host& host, const std::string& path) {
  try {
    return host.real_path(path);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

std::string eventual_path(const Host& host, const std::string& path) {
  const std::string whole = path_from(host.process().directory, path);
  for (std::string existing = whole; !existing.empty() && existing != "/";
       existing = directory_of(existing)) {
    if (const auto real = find_real_path(host, existing))
      return normalized(*real + "/" + whole.substr(existing.size()));
  }
  return normalized(whole);
}

bool is_same_file(const Host& host, const std::string& a, const std::string& b) {
  const FileStatus first = host.status(a, LastLink::kFollow);
  const FileStatus second = host.status(b, LastLink::kFollow);
  return first.exists() && second.exists() && first.inode == second.inode;
}

bool holds_exactly(const Host& host, const std::string& path, std::string_view bytes) {
  const auto real = find_real_path(host, path);
  // One byte more is asked for, to tell the file from a longer one that starts alike.
  return real && host.status(*real, LastLink::kKeep).is_regular &&
         host.peek(*real, bytes.size() + 1) == bytes;
}

void make_directories(Host& host, const std::string& path, std::vector<std::string>& made) {
  std::string directory = path.starts_with('/') ? "/" : "";
  for (const std::string_view name : components_of(path)) {
    directory = path_from(directory, name);
    if (host.status(directory, LastLink::kFollow).exists()) continue;
    try {
      host.make_directory(directory);
      made.push_back(directory);
    } catch (const SystemError&) {
      // Another process may have made the directory since it was found missing.
      if (host.status(directory, LastLink::kFollow).kind == FileKind::kDirectory) continue;
      // The system says only that the name exists if it is a link that leads nowhere.
      if (host.status(directory, LastLink::kKeep).exists())
        throw SystemError(static_cast<int>(std::errc::not_a_directory));
      throw;
    }
  }
}

}  // namespace dshc
