// Tells whose settings a file holds, from its place and its text. An extension tells the syntax, which for
// JSON, TOML and YAML does not yet tell the tool.
#pragma once

#include "compiler/host/input.hpp"
#include "compiler/import/tools/tools.hpp"

namespace dshc::import {

/// The tool whose file `input` is, or nothing for a policy or any other file.
std::optional<Tool> recognise(const Input& input);
/// The same, but throws Failure for a file that is neither a policy nor settings that dshc reads.
std::optional<Tool> detect(const Input& input);

/// Whether a file at `path` is worth reading in a search for settings.
bool may_hold_settings(std::string_view path);
/// Whether a file that may_hold_settings() has selected really holds settings. Other programs also use the
/// extension `.sb`, so the text of such a file must look like a Seatbelt profile.
bool is_settings(const Input& input);

}  // namespace dshc::import
