#include "compiler/host/path_text.hpp"

#include "compiler/items/path_pattern.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// The length of a drive such as `C:`.
constexpr std::size_t kDriveLength = 2;

std::string with_final_slash(std::string_view directory) {
  return sformat("{}{}", directory, directory.ends_with('/') ? "" : "/");
}

}  // namespace

std::string host_path(Os os, std::string_view text) {
  std::string path(text);
  if (os != Os::kWindows) return path;
  std::ranges::replace(path, '\\', '/');
  constexpr std::string_view kLong = "//?/";
  constexpr std::string_view kLongShare = "//?/UNC/";
  if (path.starts_with(kLongShare)) path.replace(0, kLongShare.size(), "//");
  if (path.starts_with(kLong) && starts_with_drive(path.substr(kLong.size()))) path.erase(0, kLong.size());
  if (starts_with_drive(path)) path.replace(0, 1, upper_case(path.substr(0, 1)));
  return path;
}

std::string_view root_of(Os os, std::string_view path) {
  if (os == Os::kWindows && starts_with_drive(path)) return path.substr(0, kDriveLength + 1);
  if (os == Os::kWindows && path.starts_with("//")) {
    const std::size_t after_server = path.find('/', 2);
    const std::size_t after_share =
        after_server == std::string_view::npos ? after_server : path.find('/', after_server + 1);
    return after_share == std::string_view::npos ? path : path.substr(0, after_share + 1);
  }
  return path.starts_with('/') ? "/" : "";
}

std::string directory_of(Os os, std::string_view path) {
  const std::string_view root = root_of(os, path);
  const std::string_view rest = path.substr(root.size());
  const std::size_t slash = rest.rfind('/');
  const std::size_t last = slash == std::string_view::npos ? slash : rest.find_last_not_of('/', slash);
  return sformat("{}{}", root, last == std::string_view::npos ? "" : rest.substr(0, last + 1));
}

std::string path_from(Os os, std::string_view directory, std::string_view path) {
  if (root_of(os, path) == "/" && has_root(os, directory))
    return with_final_slash(root_of(os, directory)).append(path.substr(1));
  if (directory.empty() || has_root(os, path)) return std::string(path);
  return with_final_slash(directory).append(path);
}

std::string path_beside(Os os, std::string_view file, std::string_view written) {
  const std::string path = host_path(os, written);
  std::string_view rest = path;
  while (rest.starts_with("./") && rest.size() > 2 && !has_root(os, rest.substr(2))) rest.remove_prefix(2);
  return path_from(os, directory_of(os, file), rest);
}

std::string normalized(Os os, std::string_view path) {
  const std::string_view root = root_of(os, path);
  std::vector<std::string> names;
  for (const std::string_view name : components_of(path.substr(root.size()))) {
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (name != ".." || root.empty()) {
      names.emplace_back(name);
    }
  }
  if (!root.empty()) return with_final_slash(root) + join(names, "/");
  return names.empty() ? "." : join(names, "/");
}

std::string relative_path(Os os, std::string_view directory, std::string_view path) {
  if (root_of(os, directory) != root_of(os, path)) return std::string(path);
  const auto from = components_of(directory);
  const auto to = components_of(path);
  const auto [up, down] = std::ranges::mismatch(from, to);
  std::vector<std::string> names(static_cast<std::size_t>(from.end() - up), "..");
  names.insert(names.end(), down, to.end());
  return names.empty() ? "." : join(names, "/");
}

std::string file_uri(Os os, std::string_view path) {
  const std::string whole = normalized(os, path);
  if (os == Os::kWindows && starts_with_drive(whole))
    return "file:///" + whole.substr(0, kDriveLength) + percent_encoded(whole.substr(kDriveLength));
  // The server of a network share is the URI's host.
  return (whole.starts_with("//") ? "file:" : "file://") + percent_encoded(whole);
}

std::string path_of_uri(Os os, std::string_view uri) {
  constexpr std::string_view kScheme = "file:";
  if (!uri.starts_with(kScheme)) return "";
  const std::string_view rest = uri.substr(kScheme.size());
  const std::size_t start = rest.find('/', rest.starts_with("//") ? 2 : 0);
  if (start == std::string_view::npos) return "";
  std::string path = percent_decoded(rest.substr(start));
  if (os != Os::kWindows) return path;
  const std::string server = percent_decoded(rest.substr(0, start));
  if (starts_with_drive(path.substr(1))) return host_path(os, path.substr(1));
  return host_path(os, server == "//" ? path : server + path);
}

}  // namespace dshc
