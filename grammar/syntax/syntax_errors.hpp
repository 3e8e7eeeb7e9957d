// The wording of syntax errors, apart from the grammar that detects them.
#pragma once

#include <optional>

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// What the grammar needed at the point where it gave up on a statement.
enum class Expected {
  kStatement,
  kEnd,
  kString,
  kName,
  kAxis,
  kItem,
  kNumber,
  kEquals,
  kArrow,
  kBecause,
  kEffect,
  kMode,
  kEnv,
  kBlock,
  kListEnd,
};

Diagnostic syntax_error(const Source& source, std::size_t offset, Expected expected);
/// The first thing that makes `source` something other than text.
std::optional<Diagnostic> encoding_error(const Source& source);
/// The first character of a string token that a reader could not see.
std::optional<Diagnostic> string_error(const Span& token);
/// A character that editors show as a line end, so that what follows it looks like a live statement.
std::optional<Diagnostic> comment_error(const Span& comment);

}  // namespace dshc
