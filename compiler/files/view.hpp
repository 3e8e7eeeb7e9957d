// The view of a policy: one of its modes applied to one real file system, with symbolic links
// taken into account.
//
// A deny also covers the targets of the links that it matches, the other names that bind mounts give its
// paths, and what git uses in place of them. An allow extends through a link only if no confined mode can
// replace that link. All this is implemented by adding terms to a copy of the EffectivePolicy, which can then
// decide real paths without knowing about links.
#pragma once

#include <bitset>

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Which of the four path axes are allowed.
class Rights {
 public:
  Rights() = default;
  /// The rights that `effective` gives at `path`.
  Rights(const EffectivePolicy& effective, std::string_view path);
  /// The rights that hold for at least one path in `directory`. The right `socket` is an exception: it is
  /// taken from the directory itself.
  static Rights anywhere_in(const EffectivePolicy& effective, std::string_view directory);

  [[nodiscard]] bool has(Axis axis) const { return bits_[static_cast<std::size_t>(axis)]; }
  [[nodiscard]] bool none() const { return bits_.none(); }
  bool operator==(const Rights&) const = default;

 private:
  std::bitset<kPathAxes.size()> bits_;
};

/// A path at which rights can change, or a directory on the way to such a path. An existing path that has no
/// node has the rights of the nearest node above it.
struct FileNode {
  std::string path;
  FileKind kind = FileKind::kDirectory;
  Rights rights{};
  /// A directory that could not be searched for denied files; it has no rights and no children.
  bool unreadable = false;
  /// In tree order.
  std::vector<FileNode> children{};
  /// The paths that rules name but that do not exist, and whose nearest existing directory is this node.
  std::vector<std::string> missing{};

  /// The child with this path, or null.
  [[nodiscard]] const FileNode* child(std::string_view child_path) const;
  /// Visits this node and all beneath it, parents first.
  void for_each(const std::function<void(const FileNode&)>& visit) const;
  /// The paths of the nodes that are `wanted` and lie beneath no other such node, in tree order.
  [[nodiscard]] std::vector<std::string> topmost(const std::function<bool(const FileNode&)>& wanted) const;
};

/// A link through which an allow was not followed, because the sandbox could replace the link.
struct UnsafeLink {
  std::string link;
  /// The term that following the link would have added.
  Term term;
};

/// The mechanism, if any, with which `run` checks each path while the command runs. The paths that it checks
/// need not be searched for before the launch.
struct NameFilter {
  enum Kind {
    kNone,
    /// The broker, which decides about writing.
    kBroker,
    /// The FUSE view of `--live`, which decides about every access.
    kLive,
  };
  Kind kind = kNone;
  /// The paths for which the policy accepts `creatable-path`. There the broker protects only the files that
  /// exist at launch, so the walk must still find those.
  Set creatable{};
};

/// The result of view_of().
struct FileView {
  const FileSystem* files;
  /// The effective policy, with the terms that following links has added.
  EffectivePolicy effective;
  FileNode root{};
  /// The links that allows were followed through.
  PathSet followed{};
  std::vector<UnsafeLink> unsafe{};
  /// The links that a deny or another protecting pattern matches or passes through, where the pattern that
  /// results at the link's target is literal. This excludes a link that a `**` merely passes through.
  PathSet protected_links{};
  /// The second and later links in a chain from one of `protected_links` to its target, each with that
  /// target. No pattern matches them, yet replacing one would lead the protected name elsewhere.
  std::map<std::string, std::string> relaying_links{};
  /// The result of possibly_writable() for this policy.
  Set possibly_writable{};
  /// The trees that `run --live` filters while the command runs. Each is a leaf of `root`, and its node has
  /// the rights that hold anywhere in the tree.
  PathSet served{};
  /// The allowed directories whose file system ignores case; see letter_case.hpp.
  PathSet ignoring_case{};
  /// Whether the view was built for NameFilter::kBroker.
  bool has_broker = false;
  /// The writable trees in which the broker decides about writing, since they hold paths that may not be
  /// written. Not every such path has a node.
  PathSet brokered{};

  /// Every path in one of the `served` trees.
  [[nodiscard]] Set served_paths() const;
  /// Every path in one of the `brokered` trees; see within_reach_of_broker.
  [[nodiscard]] Set brokered_paths() const;
  [[nodiscard]] bool is_brokered(std::string_view path) const;
  /// Every path for which the broker or the live view decides about writing.
  [[nodiscard]] Set filtered_paths() const { return served_paths() | brokered_paths(); }
};

/// The paths in `trees` that the broker can open for a caller. Of `/` that leaves out /dev, /proc and /sys,
/// where opening a file may do something, or lead to another file for each process.
Set within_reach_of_broker(const PathSet& trees);

/// An over-approximation of the paths that any confined mode of the policy can write. It follows the write
/// allows through every link, safe or not. `textual` is an effective policy whose links have
/// not been followed.
Set possibly_writable(const EffectivePolicy& textual, const FileSystem& files);

/// The first link followed in resolving `path` that a sandbox able to write `writable` could
/// replace, or null.
const std::string* replaceable_link(const FileSystem::Resolved& path, const Set& writable);

/// Builds the view of `textual`, an effective policy for Linux whose links have not been followed.
FileView view_of(const EffectivePolicy& textual, const FileSystem& files, const NameFilter& filter = {});

}  // namespace dshc
