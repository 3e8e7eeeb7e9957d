// A system, and a directory for every parameter: all that is needed to turn patterns into sets of paths.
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

/// Where parameters without a value are imagined to be. Checks hold for both.
enum class Layout {
  /// HOME where the system keeps homes, the workspace and TMPDIR directly under it.
  kNested,
  /// Each directly under the root.
  kApart,
};

/// Throws Failure for a value that a path cannot start at.
void check_values(const Policy& policy, const Values& values);

/// Throws Failure for a value that is a path of another system than `os`.
void require_values_of_system(const Policy& policy, const Values& values, Os os);

/// Throws Failure: `parameter` has no value, and `user`, such as a place, needs one.
[[noreturn]] void fail_for_lack_of(const std::string& parameter, const std::string& user);

/// A path as a user of `os` writes it, made canonical; nothing if it is not absolute there.
std::optional<std::string> canonical_path(std::string_view text, Os os);

/// Whether Windows takes this component for a device, a stream, or a file of another name.
bool is_windows_alias(std::string_view name);

class BoundPolicy {
 public:
  BoundPolicy(const Policy& policy, Os os, Values values, Layout layout = Layout::kApart);

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] Os os() const { return os_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] const Values& values() const { return values_; }
  [[nodiscard]] Folding folding() const;

  /// A parameter's canonical path; nothing if its default is a path of another system.
  [[nodiscard]] const std::optional<std::string>& directory(const std::string& parameter) const;
  [[nodiscard]] bool is_linked_worktree() const;

  /// The patterns of a path item on this system.
  [[nodiscard]] const std::vector<Set>& bind(const Item& item) const;
  [[nodiscard]] Set everything(Domain domain, Span origin = {}) const;

  struct Rooted {
    /// The parameter without a value that the path is within, if any.
    std::string parameter;
    /// The rest of the path: "" or "/a/b".
    std::string rest;
  };
  [[nodiscard]] Rooted split(std::string_view path) const;
  /// The components of a pattern, after the parameter that `split` finds in its base.
  [[nodiscard]] Segments segments_of(const Pattern& pattern) const;
  /// A subject as messages show it: `~/.ssh`, `C:/work`, `example.com:443`, `GH_PAT`.
  [[nodiscard]] std::string spell(Domain domain, std::string_view subject) const;
  /// A path pattern as the policy language writes it.
  [[nodiscard]] std::string spell(const Pattern& pattern) const;

 private:
  [[nodiscard]] std::optional<std::string> locate(const std::string& parameter) const;
  void add_patterns(const PathPattern& path, Span origin, std::vector<Set>& into) const;

  const Policy& policy_;
  Os os_;
  Values values_;
  Layout layout_;
  mutable std::map<std::string, std::optional<std::string>> directories_;
  mutable std::unordered_map<const void*, std::vector<Set>> patterns_;
};

using BoundPolicies = std::vector<std::shared_ptr<const BoundPolicy>>;

/// A bound policy for each of `systems` and each layout that makes a difference under `values`.
BoundPolicies bind_policy(const Policy& policy, Systems systems, const Values& values);

}  // namespace dshc
