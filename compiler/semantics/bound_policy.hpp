// Binds a policy to one operating system and to a directory for every parameter, which is all that is needed
// to turn the policy's path items into sets of paths.
//
// A parameter with neither a value nor a default is bound to a placeholder directory, whose name no policy
// can write. This lets dshc check and compile a policy without knowing the machine that it will run on.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/policy/policy.hpp"

namespace dshc {

/// Parameters' values by name, as literal text.
using Values = std::map<std::string, std::string>;

/// Where the placeholder directories of parameters without a value are put. A policy is checked
/// in both layouts.
enum class Layout {
  /// HOME is in /home or /Users, and WORKSPACE and TMPDIR are directly inside HOME.
  kNested,
  /// Each placeholder is directly under the root, so that none contains another.
  kApart,
  /// As kApart, but a parameter with a default and GIT_DIR get placeholders too. This is for an artifact that
  /// finds every value when it is launched, and is not a layout in which a policy is checked.
  kAtLaunch,
};

/// Throws Failure if a parameter that starts a path, in the policy or one of its ceilings, has a value that
/// cannot serve as a directory: for example, a value that is empty, starts with `~` or contains `..`.
void check_values(const Policy& policy, const Values& values);

/// Throws Failure if a parameter that starts a path has a value that is an absolute path for a system other
/// than `os`, such as `C:/work` for Linux.
void require_values_of_system(const Policy& policy, const Values& values, Os os);

/// Throws the Failure that says that `parameter` has no value. `user` describes what needs the value, for
/// example the "file:line" of a statement.
[[noreturn]] void throw_missing_parameter(const std::string& parameter, const std::string& user);

/// Converts a path in the notation of `os` to a canonical path (see compiler/sets/path.hpp), or returns
/// nullopt if the path is not absolute on `os`. This works on the text alone: it removes `..` without
/// following links. On macOS it also resolves the system's fixed links, such as /tmp to /private/tmp.
std::optional<std::string> canonical_path(std::string_view text, Os os);

/// Whether Windows treats the path component `name` as something other than a file of that name: a device
/// such as `NUL`, an alternate data stream such as `a:b`, or another file, as it does with `a.` for `a`.
bool is_windows_alias(std::string_view name);

/// A policy together with a system, parameter values and a layout. The policy must outlive this object.
class BoundPolicy {
 public:
  BoundPolicy(const Policy& policy, Os os, Values values, Layout layout = Layout::kApart);

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] Os os() const { return os_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] const Values& values() const { return values_; }
  [[nodiscard]] Folding folding() const;

  /// Returns the canonical path of a parameter's directory, which may be a placeholder. Returns nullopt if
  /// the directory would come from a default that is a path of another system.
  [[nodiscard]] const std::optional<std::string>& directory(const std::string& parameter) const;
  /// Whether GIT_DIR is somewhere other than `$WORKSPACE/.git`, as it is in a linked Git worktree.
  [[nodiscard]] bool is_linked_worktree() const;

  /// Returns the patterns of a path item on this system, each as a set of its own. The list is empty if the
  /// item's paths belong to another system.
  [[nodiscard]] const std::vector<Set>& bind(const Item& item) const;
  /// Returns the set of every subject of `domain`, which is what the item `any` covers.
  [[nodiscard]] Set everything(Domain domain, Span origin = {}) const;

  /// A path that split() has divided at a placeholder directory.
  struct Rooted {
    /// The parameter whose placeholder is the last in the path, or "" if the path has no placeholder.
    std::string parameter;
    /// What follows that placeholder, or the whole path if there is none. It is "" or has the form "/a/b".
    std::string rest;
  };
  [[nodiscard]] Rooted split(std::string_view path) const;
  /// Returns the segments of `pattern` that follow the placeholder which split() finds in its base, or all
  /// the segments if there is no placeholder.
  [[nodiscard]] Segments segments_of(const Pattern& pattern) const;
  /// Formats a subject for a message: `~/.ssh`, `C:/work`, `example.com:443`, `GH_PAT`.
  [[nodiscard]] std::string spell(Domain domain, std::string_view subject) const;
  /// Formats a path pattern in the syntax of the policy language.
  [[nodiscard]] std::string spell(const Pattern& pattern) const;

 private:
  /// Computes what directory() caches. It uses the parameter's value, else its default, else a placeholder.
  /// GIT_DIR has no placeholder, and falls back to `$WORKSPACE/.git`.
  [[nodiscard]] std::optional<std::string> locate(const std::string& parameter) const;
  /// Appends to `into` the patterns that `path` stands for on this system, of which there may be none.
  void add_patterns(const PathPattern& path, Span origin, std::vector<Set>& into) const;

  const Policy& policy_;
  Os os_;
  Values values_;
  Layout layout_;
  mutable std::map<std::string, std::optional<std::string>> directories_;
  /// The cache of bind(), keyed by the address of the list in Item::paths.
  mutable std::unordered_map<const void*, std::vector<Set>> patterns_;
};

using BoundPolicies = std::vector<std::shared_ptr<const BoundPolicy>>;

/// Binds `policy` for each of `systems` in Layout::kApart. Binds it in Layout::kNested as well wherever,
/// given `values`, that layout puts a directory somewhere else.
BoundPolicies bind_policy(const Policy& policy, Systems systems, const Values& values);

}  // namespace dshc
