#include "grammar/support/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

utf8proc_int32_t code_of(char32_t character) { return static_cast<utf8proc_int32_t>(character); }

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// The fast path of case folding. Converts the ASCII letters among `Size` bytes to lower case, and returns
/// whether that was all the folding that the bytes need, as it is for nearly all paths.
///
/// It is enough if the only other characters are from plane 16, which has neither cases nor accents. Every
/// other character outside ASCII starts with a byte from C2 to F3, so the function looks for those bytes.
template <std::size_t Size>
bool lower_block(char* bytes) {
  unsigned char others = 0;
  for (std::size_t at = 0; at < Size; ++at) {
    const char c = bytes[at];
    others |= static_cast<unsigned char>(static_cast<unsigned char>(c - '\xC2') < 0xF4 - 0xC2);
    bytes[at] = static_cast<char>(static_cast<unsigned char>(c - 'A') < 26 ? c + ('a' - 'A') : c);
  }
  return others == 0;
}

/// Applies lower_block() to the whole of `text`, and returns whether the text is now fully folded. It works
/// in blocks of a fixed size so that the compiler can vectorise the loop. The last block may overlap the
/// block before it.
bool lower_if_plain(std::string& text) {
  constexpr std::size_t kBlock = 16;
  const std::size_t size = text.size();
  char* bytes = text.data();
  bool plain = true;
  for (std::size_t at = 0; size < kBlock && at < size; ++at) plain &= lower_block<1>(bytes + at);
  for (std::size_t at = 0; size >= kBlock && at < size; at += kBlock)
    plain &= lower_block<kBlock>(bytes + std::min(at, size - kBlock));
  return plain;
}

std::string normalised(std::string_view text, utf8proc_option_t form) {
  utf8proc_uint8_t* raw = nullptr;
  const auto size = utf8proc_map(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &raw,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | form));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(raw, std::free);
  if (size < 0) return std::string(text);
  return {reinterpret_cast<const char*>(raw), static_cast<std::size_t>(size)};
}

std::string mapped(std::string_view text, char32_t (*change)(char32_t)) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) append(result, change(decode(text, at)));
  return result;
}

/// Returns a description of a character that is hard to see or recognise, or "" for any other character.
std::string_view kind_of(char32_t c) {
  if (c == '\t') return "tab";
  if (c == 0xA0 || c == 0x202F || c == 0x2007) return "no-break space";
  if (c == 0xAD) return "soft hyphen";
  if (c == 0x200B) return "zero-width space";
  if (c == 0xFEFF) return "byte-order mark";
  if (c == 0x85 || c == 0x2028 || c == 0x2029) return "line separator";
  if (c >= 0x2018 && c <= 0x201F) return "curly quote";
  if (c == 0x61C || c == 0x200E || c == 0x200F || (c >= 0x202A && c <= 0x202E) ||
      (c >= 0x2066 && c <= 0x2069)) {
    return "bidirectional control";
  }
  if (utf8proc_category(code_of(c)) == UTF8PROC_CATEGORY_CC) return "control character";
  return is_invisible(c) ? "invisible character" : "";
}

}  // namespace

char32_t decode_multibyte(std::string_view text, std::size_t& at) {
  utf8proc_int32_t code = 0;
  const auto size =
      utf8proc_iterate(bytes_of(text) + at, static_cast<utf8proc_ssize_t>(text.size() - at), &code);
  if (size <= 0) return 0xDC00U + static_cast<unsigned char>(text[at++]);
  at += static_cast<std::size_t>(size);
  return static_cast<char32_t>(code);
}

std::u32string decode(std::string_view text) {
  std::u32string result;
  for (std::size_t at = 0; at < text.size();) result += decode(text, at);
  return result;
}

void append(std::string& text, char32_t character) {
  if (character < 0x80 || is_stray_byte(character)) {
    text += static_cast<char>(character & 0xFFU);
    return;
  }
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(code_of(character), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(size));
}

std::string encode(char32_t character) {
  std::string text;
  append(text, character);
  return text;
}

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (is_stray_byte(decode(text, at))) return false;
  }
  return true;
}

bool is_letter(char32_t character) {
  if (character < 0x80) return fold_case(character) >= 'a' && fold_case(character) <= 'z';
  const auto category = utf8proc_category(code_of(character));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MC && !is_invisible(character);
}

bool is_invisible(char32_t character) {
  if (character < 0x80) return character < 0x20 || character == 0x7F;
  // Plane 16 is for private use. dshc uses it to name the placeholder directories of parameters without a
  // value (compiler/semantics/bound_policy.cpp), so a policy must not contain it.
  if (character >= 0x100000) return true;
  // The ideographic space is wide enough to see, and common in Japanese file names.
  if (character == 0x3000) return false;
  const auto* property = utf8proc_get_property(code_of(character));
  return property->ignorable != 0 ||
         (property->category >= UTF8PROC_CATEGORY_ZS && property->category <= UTF8PROC_CATEGORY_CS);
}

char32_t fold_case(char32_t character) {
  if (character < 0x80) return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
  // File systems treat the Turkish dotted capital I and dotless small i as distinct from `I` and `i`, so do
  // not fold them.
  if (character == 0x130 || character == 0x131) return character;
  return static_cast<char32_t>(utf8proc_tolower(utf8proc_toupper(code_of(character))));
}

char32_t upper_case(char32_t character) {
  if (character < 0x80) return character >= 'a' && character <= 'z' ? character - ('a' - 'A') : character;
  const auto upper = static_cast<char32_t>(utf8proc_toupper(code_of(character)));
  return fold_case(upper) == fold_case(character) ? upper : character;
}

std::string fold_case(std::string_view text) {
  std::string result(text);
  if (!lower_if_plain(result)) result = mapped(text, fold_case);
  return result;
}

std::string fold_case_and_form(std::string_view text) {
  std::string result(text);
  if (!lower_if_plain(result)) result = mapped(composed(text), fold_case);
  return result;
}

std::string upper_case(std::string_view text) { return mapped(text, upper_case); }
std::string composed(std::string_view text) { return normalised(text, UTF8PROC_COMPOSE); }
std::string decomposed(std::string_view text) { return normalised(text, UTF8PROC_DECOMPOSE); }

std::string describe(char32_t character) {
  const std::string_view kind = kind_of(character);
  if (kind.empty()) return sformat("`{}`", encode(character));
  return sformat("U+{:04X} ({})", static_cast<unsigned>(character), kind);
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t character = decode(text, at);
    if (is_stray_byte(character)) {
      result += sformat("<0x{:02X}>", static_cast<unsigned>(character & 0xFFU));
    } else if (is_invisible(character)) {
      result += sformat("<U+{:04X}>", static_cast<unsigned>(character));
    } else {
      append(result, character);
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t at = 0; at < text.size();) {
    width += static_cast<std::size_t>(utf8proc_charwidth(code_of(decode(text, at))));
  }
  return width;
}

}  // namespace dshc
