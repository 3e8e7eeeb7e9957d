// The targets that have an artifact, behind one interface.
#pragma once

#include <span>

#include "compiler/files/view.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

inline constexpr unsigned kLatestLandlockAbi = 11;

/// What a target is asked to lower.
struct Request {
  /// With a view, this is the view's own effective policy, in which links have been followed.
  const EffectivePolicy& effective;
  /// Null for a target that needs no files, and when only the gaps that need no machine are wanted.
  const FileView* view = nullptr;
  /// One of Target::formats.
  std::string format{};
  unsigned abi = kLatestLandlockAbi;
  /// Where `dshc proxy` will listen, for the rules that name hosts.
  std::optional<unsigned> proxy_port{};
};

struct Target {
  TargetId id;
  /// The default comes first.
  std::vector<std::string> formats;
  /// What `dshc targets` says: what the artifact is, what it enforces, and how the target is tested.
  std::string_view summary;
  std::string_view enforces;
  std::string_view evidence;
  /// Returns the artifact, which must not be used if `gaps` gained an unaccepted wider gap, or if the target
  /// needs files and the request had no view. Throws Refusal.
  std::string (*lower)(const Request& request, Gaps& gaps);

  /// Whether an artifact is made from a file system, and is right for that one only.
  bool needs_files = false;
  /// Whether the artifact is the settings of another sandbox, which starts the program and has its own proxy.
  bool is_other_tool = false;
  /// Whether Request::abi has any effect.
  bool takes_abi = false;
  /// Whether `verify` tries the target with a script that the user runs on the target's system.
  bool has_self_test = false;
  /// Set if the back end can be slow to start. Says why it will be for this view, or returns nothing.
  std::optional<std::string> (*slow_start)(const FileView& view) = nullptr;
  /// Set if the tool keeps a user's other settings in the artifact's file. Says whether an existing file
  /// holds nothing but what dshc writes, so that replacing it loses nothing.
  bool (*is_replaceable)(const Source& existing) = nullptr;

  [[nodiscard]] const std::string& name() const { return name_of(id); }
  /// The system to lower for: `wanted` if the target can be for that system, and else the target's default.
  [[nodiscard]] Os system(std::optional<Os> wanted = std::nullopt) const;
};

std::span<const Target> targets();

/// Throws Failure for TargetId::kLinux, which `run` sets up directly and which has no artifact.
const Target& target_of(TargetId id);
/// Ignores case. Throws Failure unless `name` is a target with an artifact.
const Target& target_named(std::string_view name);

/// Throws Refusal unless the policy speaks of the system that it is being lowered for.
void require_system(const EffectivePolicy& effective, const Target& target);

/// Throws Refusal if a path that an artifact must name is not UTF-8, as JSON needs.
void require_utf8(const Policy& policy, const std::string& path);

}  // namespace dshc
