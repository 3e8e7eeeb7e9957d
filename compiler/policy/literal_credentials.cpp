#include "compiler/policy/literal_credentials.hpp"

#include <algorithm>
#include <cctype>

namespace dshc {
namespace {

/// Unlike fold_case(), this keeps each byte at its offset.
std::string ascii_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace

void LiteralCredentials::add(Span value) {
  const std::string text = ascii_lower_case(value.text());
  // The last piece overlaps the one before it. A short remainder would be found in harmless text too.
  const std::size_t last = text.size() - std::min(text.size(), kPieceBytes);
  for (std::size_t at = 0; at < text.size(); at += kPieceBytes)
    pieces_.insert(text.substr(std::min(at, last), kPieceBytes));

  auto after = spans_.lower_bound({value.source, value.end, 0});
  while (after != spans_.begin()) {
    const Span before = *std::prev(after);
    if (before.source != value.source || before.end <= value.begin) break;
    value = {value.source, std::min(before.begin, value.begin), std::max(before.end, value.end)};
    after = spans_.erase(std::prev(after));
  }
  spans_.insert(after, value);
}

bool LiteralCredentials::touch(const Span& span) const {
  const auto after = spans_.lower_bound({span.source, span.end + 1, 0});
  return after != spans_.begin() && std::prev(after)->source == span.source &&
         std::prev(after)->end >= span.begin;
}

std::size_t LiteralCredentials::longest_piece_at(std::string_view text) const {
  // Take the last piece that sorts at or before the text. Either the text starts with it, or any piece with
  // which the text does start is a prefix of what the two have in common.
  for (auto after = pieces_.upper_bound(text); after != pieces_.begin(); after = pieces_.upper_bound(text)) {
    const std::string& piece = *std::prev(after);
    const auto common = static_cast<std::size_t>(std::ranges::mismatch(piece, text).in1 - piece.begin());
    if (common == piece.size()) return common;
    text = text.substr(0, common);
  }
  return 0;
}

std::string LiteralCredentials::hidden_in(std::string text) const {
  if (pieces_.empty()) return text;
  const std::string lower = ascii_lower_case(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t length = longest_piece_at(std::string_view(lower).substr(at));
    text.replace(at, length, length, '*');
  }
  return text;
}

}  // namespace dshc
