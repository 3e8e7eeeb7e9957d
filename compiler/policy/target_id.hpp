// The list of targets, which are the back ends that `--target` and `accept ... on` can name. This file gives
// only their names and systems; targets/target.cpp says how a policy is lowered for each.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "compiler/policy/system.hpp"

namespace dshc {

/// Calls X(ENUMERATOR, NAME, SYSTEM...) for each target. The first system is the target's default, and `--os`
/// can choose another.
#define DSHC_TARGETS(X)                        \
  X(kSeatbelt, "seatbelt", Os::kMacos)         \
  X(kLandlock, "landlock", Os::kLinux)         \
  X(kBwrap, "bwrap", Os::kLinux)               \
  X(kWindows, "windows", Os::kWindows)         \
  X(kLinux, "linux", Os::kLinux)               \
  X(kSrt, "srt", Os::kLinux, Os::kMacos)       \
  X(kClaude, "claude", Os::kLinux, Os::kMacos) \
  X(kCodex, "codex", Os::kLinux, Os::kMacos)   \
  X(kMxc, "mxc", Os::kLinux, Os::kMacos, Os::kWindows)

enum class TargetId {
#define DSHC_ENUMERATOR(enumerator, ...) enumerator,
  DSHC_TARGETS(DSHC_ENUMERATOR)
#undef DSHC_ENUMERATOR
};

using TargetIds = std::vector<TargetId>;

const std::string& name_of(TargetId target);
std::vector<std::string> names_of(const TargetIds& targets);
std::vector<std::string> target_names();

/// Looks a target up by its name, ignoring case.
std::optional<TargetId> find_target(std::string_view name);

/// The systems on which the target can confine a program, its default first.
const std::vector<Os>& systems_of(TargetId target);
bool is_for(TargetId target, Os os);

}  // namespace dshc
