// Reads the Scheme syntax of a Seatbelt profile. Nothing in this folder is shared with the writer in
// targets/seatbelt/, so that each can be tested against the other.
#pragma once

#include <string>
#include <vector>

#include "grammar/diagnostics/source.hpp"
#include "grammar/support/error.hpp"

namespace dshc::sbpl {

/// Thrown for a profile that Apple's compiler would reject, or whose meaning dshc cannot determine.
struct Invalid : Error {
  Invalid(const Span& where, std::string message) : Error(std::move(message)), span(where) {}
  static Invalid undefined(const Span& where, const std::string& name);
  static Invalid wrong_arity(const Span& call);

  Span span;
};

/// One S-expression: a symbol, a string or a list. A number or a character is read as a symbol, `'x` as
/// `(quote x)`, and the other marks of quotation likewise.
struct Datum {
  enum class Kind { kSymbol, kString, kList };
  Kind kind;
  Span span;
  /// A symbol, a number as written, or a string with its escapes decoded.
  std::string text{};
  std::vector<Datum> items{};
};

/// Parses the top-level forms of a profile. Throws Invalid.
std::vector<Datum> read(const Source& source);

}  // namespace dshc::sbpl
