// Finding where programs are installed, and letting a policy run them.
#pragma once

#include "driver/authoring/draft.hpp"

namespace dshc::driver {

/// The program's path in the first directory of PATH that has it, or "". The project's own directories are
/// passed over.
std::string find_on_path(const User& user, const std::string& program);

/// Adds to a paragraph what the policy lacks to run `programs`, and to read the directories that the
/// variables `homes` name: the module of a version manager, or else the installations' own directories.
void allow_installs(Draft& draft, std::size_t paragraph, const std::vector<std::string>& programs,
                    const std::vector<std::string>& homes);

}  // namespace dshc::driver
