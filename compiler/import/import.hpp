// Other tools' sandbox settings as policies: what the tool enforces, which is not always what the file says.
#pragma once

#include "compiler/host/input.hpp"
#include "compiler/import/tools/tools.hpp"

namespace dshc::import {

/// The tool whose file this is, judged by the file's name and then by its text; nothing for a policy. Throws
/// Failure if the file is no policy, and its tool is unknown or cannot be read.
std::optional<Tool> detect(const Input& input);

/// Translates the file into the policy language, and loads that as load_policy does. The result has
/// Policy::imported set.
Policy load(const Input& input, const FileRole& role, Diagnostics& errors);

}  // namespace dshc::import
