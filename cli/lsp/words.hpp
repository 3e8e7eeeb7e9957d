// The words of the language, and where one begins and ends.
#pragma once

#include <span>

#include "grammar/diagnostics/source.hpp"

namespace dshc::lsp {

struct Gloss {
  std::string_view word;
  bool starts_statement;
  std::string_view text;
};

std::span<const Gloss> glossary();

bool in_word(char c);
bool in_parameter(char c);
Span word_around(const Source& source, std::size_t offset, bool (*belongs)(char));
bool follows_dollar(const Span& span);

}  // namespace dshc::lsp
