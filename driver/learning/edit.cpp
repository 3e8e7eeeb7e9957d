#include "driver/learning/edit.hpp"

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc::driver {
namespace {

/// The number of the last line that has a `use` and ends no later than that, or nothing.
std::optional<std::size_t> line_of_last_use(const Source& source) {
  Diagnostics none;
  std::optional<std::size_t> found;
  for (const syntax::Statement& statement : parse(source, none)) {
    if (statement.span.position().line == found) found.reset();
    if (statement.kind == syntax::Kind::kUse) found = source.position(statement.span.end).line;
  }
  return found;
}

}  // namespace

PolicyEdit::PolicyEdit(const Input& policy, const Additions& additions) : name_(policy.name) {
  const Source source(policy.name, policy.bytes);
  const bool has_plain_lines = is_utf8(policy.bytes) && std::ranges::count(policy.bytes, '\n') ==
                                                            std::ranges::count(source.text(), '\n');
  for (const std::string& line : split(has_plain_lines ? policy.bytes : source.text(), '\n'))
    lines_.push_back({' ', line + "\n"});
  lines_.back().text.pop_back();
  if (lines_.back().text.empty()) lines_.pop_back();

  const std::string line_end = !lines_.empty() && lines_.front().text.ends_with("\r\n") ? "\r\n" : "\n";
  const auto insert = [&](std::size_t at, const std::vector<std::string>& texts) {
    if (texts.empty()) return;
    if (at != 0 && !lines_[at - 1].text.ends_with('\n')) {
      lines_[at - 1].mark = '-';
      lines_.push_back({'+', lines_[at - 1].text + line_end});
      ++at;
    }
    for (const std::string& text : texts)
      lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(at++), {'+', text + line_end});
  };
  insert(line_of_last_use(source).value_or(lines_.size()), additions.uses);
  const bool ends_with_blank = lines_.empty() || lines_.back().text == line_end;
  if (!additions.paragraph.empty() && !ends_with_blank) insert(lines_.size(), {""});
  insert(lines_.size(), additions.paragraph);
}

std::string PolicyEdit::bytes() const {
  std::string bytes;
  for (const Line& line : lines_) {
    if (line.mark != '-') bytes += line.text;
  }
  return bytes;
}

std::string PolicyEdit::unified_diff() const {
  constexpr std::size_t kContext = 3;
  // The ranges of lines_ that the hunks show.
  std::vector<std::pair<std::size_t, std::size_t>> ranges;
  for (std::size_t at = 0; at < lines_.size(); ++at) {
    if (lines_[at].mark == ' ') continue;
    const std::size_t begin = at - std::min(at, kContext);
    if (ranges.empty() || ranges.back().second < begin) ranges.emplace_back(begin, 0);
    ranges.back().second = std::min(at + 1 + kContext, lines_.size());
  }
  if (ranges.empty()) return "";
  // A tab ends a name that has spaces.
  const std::string name = printable(name_) + (name_.find(' ') != std::string::npos ? "\t" : "");
  std::string diff = sformat("--- {0}\n+++ {0}\n", name);
  for (const auto& [begin, end] : ranges) diff += hunk(begin, end);
  return diff;
}

std::string PolicyEdit::hunk(std::size_t begin, std::size_t end) const {
  const auto range_without = [&](char mark) {
    const auto count = [&](std::size_t from, std::size_t to) {
      return std::count_if(lines_.begin() + static_cast<std::ptrdiff_t>(from),
                           lines_.begin() + static_cast<std::ptrdiff_t>(to),
                           [&](const Line& line) { return line.mark != mark; });
    };
    return sformat("{},{}", count(0, begin) + 1, count(begin, end));
  };
  std::string text = sformat("@@ -{} +{} @@\n", range_without('+'), range_without('-'));
  for (std::size_t at = begin; at < end; ++at) {
    text += lines_[at].mark + lines_[at].text;
    if (!text.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
  return text;
}

}  // namespace dshc::driver
