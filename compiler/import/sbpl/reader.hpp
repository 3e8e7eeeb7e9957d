// Reads the Scheme syntax of a Seatbelt profile. Nothing in this folder is shared with the writer in
// targets/seatbelt/, so that each can be tested against the other.
#pragma once

#include <string>
#include <vector>

#include "grammar/diagnostics/source.hpp"
#include "grammar/support/error.hpp"

namespace dshc::sbpl {

/// Apple's compiler would reject the profile, or this one cannot tell what it means.
struct Invalid : Error {
  Invalid(const Span& where, std::string message) : Error(std::move(message)), span(where) {}

  Span span;
};

struct Datum {
  enum class Kind { kSymbol, kString, kList };
  Kind kind;
  Span span;
  /// A symbol, a number as written, or a string with its escapes decoded.
  std::string text{};
  std::vector<Datum> items{};
};

/// Throws Invalid.
std::vector<Datum> read(const Source& source);

}  // namespace dshc::sbpl
