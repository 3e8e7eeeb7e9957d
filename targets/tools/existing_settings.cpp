// Whether a tool's existing settings file may be overwritten with dshc's output.
#include "grammar/documents/document.hpp"
#include "targets/tools/tools.hpp"

namespace dshc::tools {
namespace {

/// Whether the file is empty, starts with dshc's heading, or has no top-level key other than `sandbox`.
/// `read` parses the file's format.
bool holds_only_a_sandbox(const Source& existing, Node (*read)(const Source&)) {
  if (existing.text().empty() || existing.text().starts_with("# Made by dshc")) return true;
  try {
    const Node top = read(existing);
    return std::ranges::all_of(top.members(), [](const Node& member) { return member.key == "sandbox"; });
  } catch (const BadDocument&) {
    // dshc can parse everything that it writes, so a file that does not parse was written by someone else.
    return false;
  }
}

}  // namespace

bool is_replaceable_claude(const Source& existing) {
  return holds_only_a_sandbox(existing,
                              [](const Source& source) { return read_json(source, JsonExtras::kComments); });
}

bool is_replaceable_codex(const Source& existing) { return holds_only_a_sandbox(existing, read_toml); }

}  // namespace dshc::tools
