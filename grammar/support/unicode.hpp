// UTF-8: decoding, case folding, and making text safe to show.
#pragma once

#include <string>
#include <string_view>

namespace dshc {

char32_t decode_multibyte(std::string_view text, std::size_t& at);

/// Decodes the character at `at` and steps past it. A byte that is not UTF-8 comes back as a lone
/// surrogate, so that file names of any encoding can be matched and written back unchanged.
inline char32_t decode(std::string_view text, std::size_t& at) {
  const auto byte = static_cast<unsigned char>(text[at]);
  if (byte >= 0x80) return decode_multibyte(text, at);
  ++at;
  return byte;
}

std::u32string decode(std::string_view text);
void append(std::string& text, char32_t character);
std::string encode(char32_t character);

inline bool is_stray_byte(char32_t character) { return character >= 0xDC80 && character <= 0xDCFF; }
bool is_utf8(std::string_view text);
bool is_letter(char32_t character);
/// Control, bidirectional and zero-width characters, and spaces that pass for an ordinary one.
bool is_invisible(char32_t character);

/// The one spelling that all of a character's cases share.
char32_t fold_case(char32_t character);
std::string fold_case(std::string_view text);
char32_t upper_case(char32_t character);
std::string upper_case(std::string_view text);
/// Unicode forms NFC and NFD. Text that is not UTF-8 is returned as it is.
std::string composed(std::string_view text);
std::string decomposed(std::string_view text);

/// The one spelling that all of a text's cases and forms share.
std::string fold_case_and_form(std::string_view text);

/// "U+200B (zero-width space)", for messages.
std::string describe(char32_t character);
/// `text` with everything that a terminal would hide or obey spelled out as `<U+001B>`.
std::string printable(std::string_view text);
/// Terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

}  // namespace dshc
