#include "grammar/diagnostics/source.hpp"

#include <algorithm>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// Converts UTF-16 to UTF-8. An unpaired surrogate or an odd final byte becomes the byte 0xFF, which is never
/// valid UTF-8, so that it is later reported as an encoding error.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first * 256U + second : second * 256U + first;
  };
  const auto is_surrogate = [](char32_t c, char32_t first) { return c >= first && c < first + 0x400; };
  constexpr char kUndecodable = '\xFF';
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const char32_t c = unit(at);
    if (is_surrogate(c, 0xD800) && at + 3 < bytes.size() && is_surrogate(unit(at + 2), 0xDC00)) {
      at += 2;
      append(text, 0x10000 + (c - 0xD800) * 0x400 + (unit(at) - 0xDC00));
    } else if (is_surrogate(c, 0xD800) || is_surrogate(c, 0xDC00)) {
      text += kUndecodable;
    } else {
      append(text, c);
    }
  }
  if (bytes.size() % 2 != 0) text += kUndecodable;
  return text;
}

std::string as_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), true);
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return std::string(bytes);
}

}  // namespace

Source::Source(std::string name, std::string_view bytes, bool standard)
    : name_(std::move(name)), text_(as_utf8(bytes)), standard_(standard), line_starts_{0} {
  // Convert "\r\n" and a lone "\r" to "\n", in place.
  std::size_t size = std::min(text_.find('\r'), text_.size());
  for (std::size_t at = size; at < text_.size(); ++at) {
    const bool is_return = text_[at] == '\r';
    text_[size++] = is_return ? '\n' : text_[at];
    if (is_return && text_[at + 1] == '\n') ++at;
  }
  text_.resize(size);
  for (std::size_t at = 0; (at = text_.find('\n', at)) != std::string::npos;) line_starts_.push_back(++at);

  constexpr std::size_t kColumnsBetweenMilestones = 256;
  for (std::size_t line = 1; line <= line_starts_.size(); ++line) {
    const std::size_t end = line_end(line);
    for (std::size_t at = line_starts_[line - 1], column = 1; at + kColumnsBetweenMilestones < end;
         ++column) {
      if (column % kColumnsBetweenMilestones == 0) milestones_.push_back({at, {line, column}});
      decode(text_, at);
    }
  }
}

Source::Source(std::string_view text, std::shared_ptr<const Source> original, std::vector<Origin> origins)
    : Source(original->name(), text) {
  original_ = std::move(original);
  origins_ = std::move(origins);
}

const Origin& Source::origin_of(std::size_t offset) const {
  return *(std::ranges::upper_bound(origins_, offset, {}, &Origin::from) - 1);
}

std::size_t Source::offset(Position position) const {
  if (position.line - 1 >= line_starts_.size()) return text_.size();
  Milestone known{line_starts_[position.line - 1], {position.line, 1}};
  const auto after = std::ranges::upper_bound(milestones_, position, {}, &Milestone::position);
  if (after != milestones_.begin() && std::prev(after)->offset > known.offset) known = *std::prev(after);
  for (; known.position.column < position.column && known.offset < text_.size(); ++known.position.column)
    decode(text_, known.offset);
  return known.offset;
}

Span Span::as_written() const {
  if (source == nullptr || source->original() == nullptr) return *this;
  const Origin& origin = source->origin_of(begin);
  return {origin.file != nullptr ? origin.file : source->original(), origin.begin, origin.end};
}

Position Source::position(std::size_t offset) const {
  if (original_) return Span{this, offset, offset}.as_written().position();
  const std::size_t line = line_number(offset);
  Milestone known{line_starts_[line - 1], {line, 1}};
  const auto after = std::ranges::upper_bound(milestones_, offset, {}, &Milestone::offset);
  if (after != milestones_.begin() && std::prev(after)->offset > known.offset) known = *std::prev(after);
  for (; known.offset < offset; ++known.position.column) decode(text_, known.offset);
  return known.position;
}

std::size_t Source::line_number(std::size_t offset) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::string_view Source::line_at(std::size_t offset) const {
  const std::size_t line = line_number(offset);
  return std::string_view(text_).substr(0, line_end(line)).substr(line_starts_[line - 1]);
}

std::size_t Source::line_end(std::size_t line) const {
  return line < line_starts_.size() ? line_starts_[line] - 1 : text_.size();
}

std::string Span::place() const {
  const Span written = as_written();
  return sformat("{}:{}", written.source->name(), written.source->line_number(written.begin));
}

}  // namespace dshc
