// Helpers for canonical absolute paths. A canonical path is "/" or has the form "/a/b", with no empty, "." or
// ".." component. A Windows path is written "/C:/a/b".
//
// Network endpoints and names are encoded as such paths too (see compiler/items/), so that the same set
// operations work for every axis.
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
  // Compare the last character of `directory` first. Paths that differ usually differ at the end, so this
  // avoids most full comparisons.
  return boundary && path[directory.size() - 1] == directory.back() && path.starts_with(directory);
}

/// Returns the directory that contains `path`. The root is its own parent.
inline std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return slash == 0 || slash == std::string_view::npos ? "/" : path.substr(0, slash);
}

/// Returns the last component of `path`.
inline std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline std::string child_of(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path += directory.size() <= 1 ? "" : directory;
  path += '/';
  path += name;
  return path;
}

/// Splits `path` at its slashes, and drops components that are empty or ".".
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

/// Orders paths as a depth-first walk visits them: a directory is followed immediately by everything beneath
/// it. This is byte order, except that `/` sorts before every other byte.
struct TreeOrder {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const {
    // Skip the common prefix eight bytes at a time, because the paths being compared usually share
    // a long one.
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
