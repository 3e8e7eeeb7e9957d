#include "compiler/files/matcher.hpp"

#include <algorithm>
#include <bit>

#include "compiler/sets/path.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

constexpr std::size_t kCursorBits = 64;

/// Whether an entry of this kind may have paths beneath it.
bool may_have_children(FileKind kind) { return kind == FileKind::kDirectory || kind == FileKind::kLink; }

/// The first or last byte of every name that `segment` matches, if they share it.
std::optional<char> byte_at_end(const Segment& segment, bool last) {
  if (segment.is_literal()) return last ? segment.text().back() : segment.text().front();
  const Piece& piece = last ? segment.pieces().back() : segment.pieces().front();
  if (piece.kind != Piece::Kind::kCharacter) return std::nullopt;
  return last ? encode(piece.character).back() : encode(piece.character).front();
}

}  // namespace

void Matcher::ByteFilter::add(std::size_t cursor, std::optional<char> byte) {
  (byte ? by_byte_[static_cast<unsigned char>(*byte)] : any_) |= std::uint64_t{1} << cursor % kCursorBits;
}

Matcher::Matcher(const Patterns& patterns, const Cursors& cursors, bool descends)
    : patterns_(patterns), given_(cursors), descends_(descends) {
  Cursors distinct = cursors;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (Cursor cursor : distinct) {
    if (cursor.segment->is_deep()) {
      if (!descends) continue;
      staying_.push_back(cursor);
      ++cursor.segment;
    }
    first_.add(trying_.size(), byte_at_end(*cursor.segment, false));
    last_.add(trying_.size(), byte_at_end(*cursor.segment, true));
    trying_.push_back(cursor);
  }
}

template <typename Visit>
void Matcher::for_each_match(std::string_view name, Visit visit) const {
  for (std::uint64_t bits = first_.allowing(name.front()) & last_.allowing(name.back()); bits != 0;
       bits &= bits - 1) {
    for (auto at = static_cast<std::size_t>(std::countr_zero(bits)); at < trying_.size(); at += kCursorBits) {
      if (trying_[at].segment->matches(name)) visit(trying_[at]);
    }
  }
}

bool Matcher::wants(std::string_view name, FileKind kind) const {
  bool wanted = may_have_children(kind) && !staying_.empty();
  if (!wanted) for_each_match(name, [&](Cursor /*cursor*/) { wanted = true; });
  return wanted;
}

EntryMatch Matcher::follow(const std::string& directory, const DirectoryEntry& entry) const {
  EntryMatch match{
      child_of(directory, entry.name), entry.kind, {}, may_have_children(entry.kind) ? staying_ : Cursors{}};
  for_each_match(entry.name, [&](Cursor cursor) {
    if (cursor.segment == &patterns_[cursor.pattern]->tail().back()) {
      match.matched.push_back(cursor.pattern);
    } else if (may_have_children(entry.kind)) {
      match.unfinished.push_back({cursor.pattern, cursor.segment + 1});
    }
  });
  // A pattern that matches the entry covers everything beneath it, so the walk need not continue for it.
  for (const std::size_t number : match.matched)
    std::erase_if(match.unfinished, [&](Cursor cursor) { return cursor.pattern == number; });
  return match;
}

}  // namespace dshc
