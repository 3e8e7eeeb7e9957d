// Reads as much of Starlark as Codex's files of rules use: calls, strings, lists, `+`, variables and `for`.
#pragma once

#include "grammar/documents/document.hpp"

namespace dshc::import {

/// The calls that the file makes at its top level or in loops, in order. Each is a list whose `text` is the
/// function's name, and whose elements are the arguments, with a `key` where they are named. Throws
/// BadDocument.
std::vector<Node> read_starlark_calls(const Source& source);

}  // namespace dshc::import
