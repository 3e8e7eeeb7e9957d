// The one table of the tools whose settings dshc can read.
#pragma once

#include <span>

#include "compiler/import/draft.hpp"

namespace dshc::import {

enum class Tool {
  kSrt,
  kClaude,
  kCodex,
  kCodexRules,
  kOpencode,
  kGemini,
  kGeminiPolicy,
  kCursor,
  kHarness,
  kSbpl,
  kMxc
};

struct ToolInfo {
  Tool tool;
  /// As `--from` spells it.
  std::string_view name;
  /// Whether `--from` can name the tool. mxc's requests are read only to check what dshc has written.
  bool selectable;
  /// The operands of the translation's `systems` statement; empty for every system.
  std::string_view systems;
  void (*read)(Draft& draft);
  Remedies remedies;
};

const ToolInfo& info_of(Tool tool);

/// The tool that `--from NAME` chooses. Throws Failure if there is none.
Tool tool_named(std::string_view name);

// The readers. Each writes to `draft` the rules that the tool enforces, or throws BadDocument.
void read_srt(Draft& draft);
void read_claude(Draft& draft);
void read_codex(Draft& draft);
void read_codex_rules(Draft& draft);
void read_opencode(Draft& draft);
void read_gemini(Draft& draft);
void read_gemini_policy(Draft& draft);
void read_cursor(Draft& draft);
void read_harness(Draft& draft);
void read_mxc(Draft& draft);
void read_sbpl(Draft& draft);

/// For a file that turns its sandbox off at `cause`: writes rules that allow everything, and warns of that.
void allow_everything(Draft& draft, const Span& cause, const std::string& message, const std::string& help);

/// For a file that does not turn on a sandbox, of a tool that has none by default: writes rules that allow
/// everything, and adds a note that says so.
void have_no_sandbox(Draft& draft, const Span& cause);
/// For a file that does not describe the sandbox: records a doubt on every axis, for the reason `what`. The
/// upper bound then allows everything, and the lower bound nothing.
void leave_sandbox_unknown(Draft& draft, const std::string& what);

}  // namespace dshc::import
