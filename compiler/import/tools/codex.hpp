// Codex's config.toml with its layers merged, before its sandbox is translated.
#pragma once

#include "compiler/import/draft.hpp"

namespace dshc::import {

struct CodexSettings {
  Node top;
  /// The `default_permissions` or `sandbox_mode` that is in force, or a null node.
  Node choice;
};

/// Also reports the keys that Codex drops or refuses, and gives the draft what Codex runs outside its
/// sandbox.
CodexSettings read_codex_settings(Draft& draft);

}  // namespace dshc::import
