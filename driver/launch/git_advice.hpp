// Tells the user of `run` what in their repository or their git settings the policy hides from git. git
// itself would silently ignore a hidden setting, and would report a hidden file as changed.
#pragma once

#include "compiler/files/view.hpp"

namespace dshc::driver {

/// A notice for each file that git's settings include here, and that the command may not read.
std::vector<std::string> unreadable_git_settings(const FileView& view);

enum class EnvironmentFiles { kWithSuffix, kPlain };

/// A notice with the statement that exposes the tracked files called `.env.*`, or `.env`, if the view hides
/// any.
std::optional<std::string> hidden_tracked_files(const FileView& view, EnvironmentFiles which);

}  // namespace dshc::driver
