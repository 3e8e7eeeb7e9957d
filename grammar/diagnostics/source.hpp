// Source files and places in them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dshc {

/// One-based; columns count characters.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;
};

/// Where in another file the text from `from` on came from.
struct Origin {
  std::size_t from;
  std::size_t begin;
  std::size_t end;
};

/// A file's text as UTF-8 with `\n` line ends and no byte-order mark, however it was saved. Bytes that
/// do not decode are kept, for the parser to point at.
class Source {
 public:
  Source(std::string name, std::string_view bytes, bool standard = false);

  /// A policy that was translated from `original`, whose name and positions it reports. `origins` ascend from
  /// 0.
  Source(std::string_view text, std::shared_ptr<const Source> original, std::vector<Origin> origins);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Whether this is a module of the standard library.
  [[nodiscard]] bool standard() const { return standard_; }
  [[nodiscard]] Position position(std::size_t offset) const;
  /// The reverse; a position past the end is the end.
  [[nodiscard]] std::size_t offset(Position position) const;
  /// Null unless this is a translation.
  [[nodiscard]] const Source* original() const { return original_.get(); }
  [[nodiscard]] const Origin& origin_of(std::size_t offset) const;
  /// The whole line around `offset`, without its end; a view into text().
  [[nodiscard]] std::string_view line_at(std::size_t offset) const;

 private:
  std::string name_;
  std::string text_;
  bool standard_;
  std::vector<std::size_t> line_starts_;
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
  /// This, or in a translation the span that it came from.
  [[nodiscard]] Span as_written() const;
  /// "file:line".
  [[nodiscard]] std::string place() const;
  auto operator<=>(const Span&) const = default;
};

}  // namespace dshc
