// The environment files that git tracks. They are secrets by their names, but hiding one makes git take it
// for changed or deleted, and its contents can be read from the repository anyway.
#pragma once

#include "compiler/semantics/effective_policy.hpp"
#include "driver/context.hpp"

namespace dshc::driver {

/// Whether `name` is `.env` or starts with `.env.`.
bool is_environment_file(std::string_view name);

/// The tracked environment files in the real path `workspace` that `effective` holds to be secrets, as real
/// paths. One whose name no policy could hold is left out.
std::vector<std::string> tracked_secrets(const EffectivePolicy& effective, const FileSystem& files,
                                         const std::string& workspace);

/// The statement that exposes `paths`, which are canonical.
std::string exposing_statement(const BoundPolicy& bound, const std::vector<std::string>& paths);

}  // namespace dshc::driver
