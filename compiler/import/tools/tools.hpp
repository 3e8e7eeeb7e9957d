// The one table of the tools whose settings dshc can read.
#pragma once

#include <span>

#include "compiler/import/draft.hpp"

namespace dshc::import {

enum class Tool { kSrt, kClaude, kCodex, kHarness, kSbpl, kMxc };

/// What a reader has to know about a file beyond its text.
struct FileRole {
  Tool tool;
  /// The file is ~/.claude/settings.json, whose relative paths start elsewhere than a project's do.
  bool is_user_settings = false;
};

struct ToolInfo {
  Tool tool;
  /// As `--from` spells it.
  std::string_view name;
  /// Whether `--from` can name the tool. mxc's requests are read only to check what dshc has written.
  bool selectable;
  /// The operands of the translation's `systems` statement; empty for every system.
  std::string_view systems;
  void (*read)(Draft& draft, const FileRole& role);
  Remedies remedies;
};

const ToolInfo& info_of(Tool tool);
inline std::string_view name_of(Tool tool) { return info_of(tool).name; }

/// The tool that `--from NAME` chooses. Throws Failure if there is none.
Tool tool_named(std::string_view name);

// The readers. Each writes to `draft` the rules that the tool enforces, or throws BadDocument.
void read_srt(Draft& draft);
void read_claude(Draft& draft, bool is_user_settings);
void read_codex(Draft& draft);
void read_harness(Draft& draft);
void read_mxc(Draft& draft);
void read_sbpl(Draft& draft);

/// For a file that turns its sandbox off at `cause`: writes rules that allow everything, and warns of that.
void allow_everything(Draft& draft, const Span& cause, const std::string& message, const std::string& help);

}  // namespace dshc::import
