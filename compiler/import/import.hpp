// Loads another tool's sandbox settings as a policy. The policy describes what the tool enforces, which is
// not always what its file appears to say.
#pragma once

#include "compiler/host/input.hpp"
#include "compiler/import/tools/tools.hpp"

namespace dshc::import {

/// Works out which tool `input` belongs to, from the file's name and then from its text. Returns nullopt for
/// a dshc policy. Throws Failure if the file is not a policy and its tool is unknown or unsupported.
std::optional<Tool> detect(const Input& input);

/// Translates the file into the policy language, and loads that as load_policy does. The result has
/// Policy::imported set.
Policy load(const Input& input, const FileRole& role, Diagnostics& errors);

}  // namespace dshc::import
