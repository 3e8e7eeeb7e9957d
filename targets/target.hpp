// The targets, behind one interface.
#pragma once

#include <span>

#include "compiler/files/view.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

inline constexpr unsigned kLatestLandlockAbi = 11;

struct Request {
  /// With a view, this is the view's.
  const EffectivePolicy& effective;
  /// Null for a target that needs no files, and when only the gaps that need no machine are wanted.
  const FileView* view = nullptr;
  std::string format{};
  unsigned abi = kLatestLandlockAbi;
  /// Where `dshc proxy` will listen, for the rules that name hosts.
  std::optional<unsigned> proxy_port{};
};

struct Target {
  std::string_view name;
  Os os;
  /// Whether an artifact is right for one file system only.
  bool needs_files;
  /// The default comes first.
  std::vector<std::string> formats;
  std::string_view summary;
  std::string_view enforces;
  /// How the target is tested.
  std::string_view evidence;
  /// Returns the artifact, which is worthless if `gaps` gained a wider one or a needed view is missing.
  /// Throws Refusal.
  std::string (*lower)(const Request& request, Gaps& gaps);
  /// Those that `--os` can choose in place of `os`.
  Systems other_systems{};
};

std::span<const Target> targets();
/// Throws Failure for an unknown name.
const Target& target_named(std::string_view name);

/// The same, for `os` if it can be for that.
Target target_named(std::string_view name, std::optional<Os> os);

/// Throws Refusal unless the policy speaks of the target's system.
void require_system(const Policy& policy, const Target& target);
/// Throws Refusal if a path that an artifact must name is not UTF-8, as JSON needs.
void require_utf8(const Policy& policy, const std::string& path);

}  // namespace dshc
