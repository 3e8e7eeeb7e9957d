// The common interface of the targets that produce an artifact, and the table of those targets.
#pragma once

#include <span>

#include "compiler/files/view.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

inline constexpr unsigned kLatestLandlockAbi = 11;

/// What a target is asked to lower.
struct Request {
  /// The policy to lower. If there is a view, this is the view's effective policy, in which symbolic links
  /// have been followed.
  const EffectivePolicy& effective;
  /// The file system to lower for. Null if the target needs no files, or if the caller wants only the gaps
  /// that can be found without them.
  const FileView* view = nullptr;
  /// One of Target::formats.
  std::string format{};
  /// The Landlock ABI to lower for.
  unsigned abi = kLatestLandlockAbi;
  /// The port on which `dshc proxy` will listen, if rules that name hosts are to be enforced through it.
  std::optional<unsigned> proxy_port{};
  /// Whether a target that needs files is to make an artifact for any machine, without a view.
  bool portable = false;
};

/// Describes one target, and holds the function that lowers a policy for it.
struct Target {
  TargetId id;
  /// The names of the output formats. The first is the default.
  std::vector<std::string> formats;
  /// Three texts that `dshc targets` prints: what the artifact is, what it enforces, and how the target
  /// has been tested.
  std::string_view summary;
  std::string_view enforces;
  std::string_view evidence;
  /// Returns the artifact and records its gaps, or throws Refusal. The artifact must not be used if a
  /// `wider` gap was recorded that the policy does not accept, or if the target needs files and the request
  /// neither has a view nor is portable.
  std::string (*lower)(const Request& request, Gaps& gaps);

  /// Whether the artifact, unless it is portable, is built from a real file system and is valid only for
  /// that.
  bool needs_files = false;
  /// Whether the artifact is the settings of another sandbox, which starts the program and has its own proxy.
  bool is_other_tool = false;
  /// Whether Request::abi has any effect.
  bool takes_abi = false;
  /// Whether `verify` tries the target with a script that the user runs on the target's system.
  bool has_self_test = false;
  /// Returns a warning if the back end will be slow to start for this view. Null for a back end that has
  /// no such warning.
  std::optional<std::string> (*slow_start)(const FileView& view) = nullptr;
  /// Whether an existing output file holds only settings that dshc writes, so that overwriting it loses
  /// nothing. Null unless the tool keeps the user's other settings in the same file as the artifact.
  bool (*is_replaceable)(const Source& existing) = nullptr;

  [[nodiscard]] const std::string& name() const { return name_of(id); }
  /// The operating system to lower for: `wanted` if the target supports it, and otherwise
  /// the target's default.
  [[nodiscard]] Os system(std::optional<Os> wanted = std::nullopt) const;
};

std::span<const Target> targets();

/// Throws Failure for TargetId::kLinux, which `run` sets up directly and which has no artifact.
const Target& target_of(TargetId id);
/// Ignores case. Throws Failure unless `name` is a target with an artifact.
const Target& target_named(std::string_view name);

/// Throws Refusal if the policy is not meant for the operating system that it is being lowered for.
void require_system(const EffectivePolicy& effective, const Target& target);

/// Throws Refusal if `path` is not valid UTF-8, because a JSON artifact could not name it.
void require_utf8(const Policy& policy, const std::string& path);

}  // namespace dshc
