// The text of source files, and positions and spans within them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// A line and a column, both counted from 1. Columns count Unicode code points, not bytes.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;

  auto operator<=>(const Position&) const = default;
};

class Source;

/// One entry of the source map of a policy that was translated from another tool's file. The translated text
/// from offset `from` up to the next entry came from bytes [begin, end) of the original file.
struct Origin {
  std::size_t from;
  std::size_t begin;
  std::size_t end;
  /// The file that holds those bytes, if it is not the original file but one that was read with it, such as
  /// `settings.local.json`. It must outlive the translation.
  const Source* file = nullptr;
};

/// A file's text, converted to UTF-8 with `\n` line ends and no byte-order mark, however it was saved.
/// Invalid input stays invalid in the converted text, so that the parser can report its position.
class Source {
 public:
  Source(std::string name, std::string_view bytes, bool standard = false);

  /// Makes the source of a policy that was translated from the file `original`. It reports the name of that
  /// file and positions in it. `origins` must be sorted by Origin::from, and the first must start at 0.
  Source(std::string_view text, std::shared_ptr<const Source> original, std::vector<Origin> origins);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Whether this is a module of the standard library.
  [[nodiscard]] bool standard() const { return standard_; }
  /// Converts a byte offset to a line and column. For a translation, they refer to the original file.
  [[nodiscard]] Position position(std::size_t offset) const;
  /// The line of text() that holds `offset`, counted from 1.
  [[nodiscard]] std::size_t line_number(std::size_t offset) const;
  /// Converts a line and column of text() to a byte offset. A position past the end gives the text's size.
  [[nodiscard]] std::size_t offset(Position position) const;
  /// The file from which this source was translated, or null if it is not a translation.
  [[nodiscard]] const Source* original() const { return original_.get(); }
  /// Returns the source map's entry for `offset`. This source must be a translation.
  [[nodiscard]] const Origin& origin_of(std::size_t offset) const;
  /// Returns the line that contains `offset`, without its newline, as a view into text().
  [[nodiscard]] std::string_view line_at(std::size_t offset) const;

 private:
  /// An offset whose position is known.
  struct Milestone {
    std::size_t offset;
    Position position;
  };

  /// The offset of the newline that ends `line`, or else the size of the text.
  [[nodiscard]] std::size_t line_end(std::size_t line) const;

  std::string name_;
  std::string text_;
  bool standard_;
  std::vector<std::size_t> line_starts_;
  /// Milestones at short intervals along each long line, so that finding a column does not take counting from
  /// the line's start. A file of settings is often a single line.
  std::vector<Milestone> milestones_;
  std::shared_ptr<const Source> original_;
  std::vector<Origin> origins_;
};

/// Bytes [begin, end) of a source, which must outlive the span.
struct Span {
  const Source* source = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view text() const {
    return std::string_view(source->text()).substr(begin, end - begin);
  }
  [[nodiscard]] Position position() const { return source->position(begin); }
  [[nodiscard]] bool standard() const { return source != nullptr && source->standard(); }
  /// For a span in a translation, returns the span of the original file that it came from. Any other span
  /// is returned unchanged.
  [[nodiscard]] Span as_written() const;
  /// Whether this is the translation of a rule that another tool applies by default, and which therefore has
  /// no place in that tool's file.
  [[nodiscard]] bool is_tools_default() const {
    return source->original() != nullptr && as_written().end == 0;
  }
  /// Formats the start of the span as "file:line".
  [[nodiscard]] std::string place() const;
  auto operator<=>(const Span&) const = default;
};

}  // namespace dshc
