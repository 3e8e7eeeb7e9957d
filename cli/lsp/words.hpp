// The words of the language, and where one begins and ends.
#pragma once

#include <span>

#include "grammar/diagnostics/source.hpp"

namespace dshc::lsp {

/// A keyword, an axis or a built-in parameter, with the text that a hover shows for it.
struct Gloss {
  std::string_view word;
  bool starts_statement;
  std::string_view text;
};

std::span<const Gloss> glossary();

/// Whether a character can be part of a keyword or a name.
bool in_word(char c);
/// Whether a character can be part of a parameter's name.
bool in_parameter(char c);
/// The longest run of characters around `offset` for which `belongs` holds.
Span word_around(const Source& source, std::size_t offset, bool (*belongs)(char));
/// Whether `$` or `${` stands just before the span.
bool follows_dollar(const Span& span);

}  // namespace dshc::lsp
