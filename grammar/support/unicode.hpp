// UTF-8: decoding, case folding, and making text safe to show.
#pragma once

#include <string>
#include <string_view>

namespace dshc {

/// The slow path of decode(), for a character that is not ASCII.
char32_t decode_multibyte(std::string_view text, std::size_t& at);

/// Decodes the character at offset `at`, and advances `at` past it. A byte that is not valid UTF-8 is
/// returned as the lone surrogate U+DC00 + byte, which append() turns back into that byte. File names in any
/// encoding can therefore be matched and written back unchanged.
inline char32_t decode(std::string_view text, std::size_t& at) {
  const auto byte = static_cast<unsigned char>(text[at]);
  if (byte >= 0x80) return decode_multibyte(text, at);
  ++at;
  return byte;
}

std::u32string decode(std::string_view text);
void append(std::string& text, char32_t character);
std::string encode(char32_t character);

/// Whether `character` is what decode() returns for a byte that is not valid UTF-8.
inline bool is_stray_byte(char32_t character) { return character >= 0xDC80 && character <= 0xDCFF; }
bool is_utf8(std::string_view text);
/// Whether `character` is a visible letter of any script, or a combining mark such as an accent.
bool is_letter(char32_t character);
/// Whether a reader could overlook or misread `character`. This is true of control, bidirectional and
/// zero-width characters, of spaces that look like an ordinary space, and of the private-use plane 16.
bool is_invisible(char32_t character);

/// Maps all the cases of a character to one character, usually the lower-case one, so that texts can be
/// compared without regard to case.
char32_t fold_case(char32_t character);
std::string fold_case(std::string_view text);
char32_t upper_case(char32_t character);
std::string upper_case(std::string_view text);
/// These convert text to the Unicode normalization forms NFC and NFD. Text that is not UTF-8 is returned
/// as it is.
std::string composed(std::string_view text);
std::string decomposed(std::string_view text);

/// Converts `text` to NFC and folds its case, so that texts which differ only in case or in normalization
/// form become equal.
std::string fold_case_and_form(std::string_view text);

/// Names a character for a message. One that is hard to see or recognise is given as "U+200B (zero-width
/// space)", and any other is quoted in backticks.
std::string describe(char32_t character);
/// Makes `text` safe to print. Each character that a terminal would hide or treat as a command is replaced by
/// its code, as in `<U+001B>`, and each byte that is not UTF-8 by its value, as in `<0xFF>`.
std::string printable(std::string_view text);
/// Returns the number of terminal columns that `text` takes. The text should be printable.
std::size_t display_width(std::string_view text);

}  // namespace dshc
