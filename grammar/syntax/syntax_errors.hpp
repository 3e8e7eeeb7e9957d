// Builds the diagnostics for syntax errors and invalid characters. Their wording is kept here, separate from
// the grammar in parser.cpp.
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
  kFor,
  kEffect,
  kMode,
  kEnv,
  kBlock,
  kListEnd,
};

/// Returns the diagnostic for a statement in which `expected` is missing at `offset`. It describes what was
/// found there instead, and offers a fix for a misspelt keyword.
Diagnostic syntax_error(const Source& source, std::size_t offset, Expected expected);
/// Returns an error if `source` contains a NUL byte or is not valid UTF-8.
std::optional<Diagnostic> encoding_error(const Source& source);
/// Returns an error for the first invisible character in a string token, if there is one.
std::optional<Diagnostic> string_error(const Span& token);
/// Returns an error if the comment contains a Unicode line separator. An editor may show that character as a
/// line break, so that the rest of the comment would look like a statement that is in force.
std::optional<Diagnostic> comment_error(const Span& comment);

}  // namespace dshc
