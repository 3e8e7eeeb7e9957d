// One mode of a policy on one real file system.
//
// A deny covers what its links lead to; an allow follows only links that no confined mode can replace.
// Both are settled by adding terms to the EffectivePolicy, so that it decides real paths as it does any
// other.
#pragma once

#include <bitset>

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Which of the four path axes are allowed.
class Rights {
 public:
  Rights() = default;
  Rights(const EffectivePolicy& effective, std::string_view path);
  /// Those that hold anywhere in `directory`; for `socket`, at the directory itself.
  static Rights anywhere_in(const EffectivePolicy& effective, std::string_view directory);

  [[nodiscard]] bool has(Axis axis) const { return bits_[static_cast<std::size_t>(axis)]; }
  [[nodiscard]] bool none() const { return bits_.none(); }
  bool operator==(const Rights&) const = default;

 private:
  std::bitset<kPathAxes.size()> bits_;
};

/// A path at which rights can change, or a directory on the way to one. Whatever exists and is not a
/// node has the rights of the nearest node above it.
struct FileNode {
  std::string path;
  FileKind kind = FileKind::kDirectory;
  Rights rights{};
  /// A directory that could not be searched for denied files; it has no rights and no children.
  bool unreadable = false;
  /// In tree order.
  std::vector<FileNode> children{};
  /// Paths that rules name and that do not exist, for which this is the nearest directory.
  std::vector<std::string> missing{};

  /// Visits this node and all beneath it, parents first.
  void for_each(const std::function<void(const FileNode&)>& visit) const;
};

/// An allow that was not followed through a link.
struct UnsafeLink {
  std::string link;
  /// What it would have granted.
  Term term;
};

struct FileView {
  const FileSystem* files;
  EffectivePolicy effective;
  FileNode root{};
  /// The links that allows were followed through.
  PathSet followed{};
  std::vector<UnsafeLink> unsafe{};
  /// The links that a deny names or ends beyond, short of those that only a `**` passes through.
  PathSet protected_links{};
  Set possibly_writable{};
  /// Trees that `run --live` filters as they are used. Each is a leaf, with the rights that hold anywhere in
  /// it.
  PathSet served{};

  [[nodiscard]] Set served_paths() const;
};

/// Everything that some confined mode might be able to write, erring towards more.
Set possibly_writable(const EffectivePolicy& textual, const FileSystem& files);

/// The first link on the way to `path` that the sandbox could replace, or null.
const std::string* replaceable_link(const FileSystem::Resolved& path, const Set& writable);

/// `textual` must be a effective policy on Linux. With `live`, allowed trees that hold denies are served, not
/// searched.
FileView view_of(const EffectivePolicy& textual, const FileSystem& files, bool live = false);

}  // namespace dshc
