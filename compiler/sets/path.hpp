// Canonical absolute paths: "/" or "/a/b", with no empty, "." or ".." component. A Windows path is
// "/C:/a/b". Endpoints and names are spelled as paths too (compiler/items/), so one algebra serves all.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// Whether `path` is `directory` or lies beneath it. The root may also be spelled "".
inline bool is_within(std::string_view path, std::string_view directory) {
  if (directory.size() <= 1) return true;
  const bool boundary =
      path.size() == directory.size() || (path.size() > directory.size() && path[directory.size()] == '/');
  // Paths that differ mostly do so at the end.
  return boundary && path[directory.size() - 1] == directory.back() && path.starts_with(directory);
}

/// The root is its own parent.
inline std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : path.substr(0, slash);
}

inline std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline std::string child_of(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path += directory.size() <= 1 ? "" : directory;
  path += '/';
  path += name;
  return path;
}

/// The pieces between slashes, without empty ones and ".".
inline std::vector<std::string_view> components_of(std::string_view path) {
  std::vector<std::string_view> components;
  components.reserve(8);
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (!name.empty() && name != ".") components.push_back(name);
    path.remove_prefix(std::min(path.size(), name.size() + 1));
  }
  return components;
}

/// Orders paths so that a directory is followed at once by everything beneath it.
struct TreeOrder {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const {
    // Paths that are compared mostly share a long beginning.
    constexpr std::size_t kWord = 8;
    while (a.size() >= kWord && b.size() >= kWord && std::memcmp(a.data(), b.data(), kWord) == 0) {
      a.remove_prefix(kWord);
      b.remove_prefix(kWord);
    }
    const auto [left, right] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    if (left == a.end() || right == b.end()) return right != b.end();
    if (*left == '/' || *right == '/') return *left == '/';
    return static_cast<unsigned char>(*left) < static_cast<unsigned char>(*right);
  }
};

}  // namespace dshc
