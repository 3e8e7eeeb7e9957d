// A glob is a sequence of characters and stars, and a pattern is a sequence of components and `**`s, so one
// algorithm serves both: it lists the ways in which the two sequences can be laid over each other.
#include "compiler/sets/intersection.hpp"

#include <algorithm>
#include <map>

#include "grammar/support/error.hpp"
#include "grammar/support/lists.hpp"

namespace dshc {
namespace {

constexpr std::size_t kMostResults = 256;
/// The longest sequences that are tried, which bounds the depth of the recursion.
constexpr std::size_t kMostElements = 256;

struct TooMany : Error {
  TooMany() : Error("the patterns overlap in too many ways") {}
};

bool repeats(const Piece& piece) { return piece.kind == Piece::Kind::kStar; }
bool repeats(const Segment& segment) { return segment.is_deep(); }

/// Intersects two elements that each match a single character, or a single component. The result is a list of
/// alternatives, and is empty if the elements have no match in common.
std::vector<Piece> meet(const Piece& a, const Piece& b);
std::vector<Segment> meet(const Segment& a, const Segment& b);

template <typename Element>
class Overlay {
 public:
  using Sequence = std::vector<Element>;

  Overlay(const Sequence& a, const Sequence& b) : a_(a), b_(b) {
    if (a.size() + b.size() > kMostElements) throw TooMany{};
  }

  /// Sequences that together match what both `a` from index `i` and `b` from index `j` do.
  const std::vector<Sequence>& from(std::size_t i, std::size_t j) {
    if (const auto known = results_.find({i, j}); known != results_.end()) return known->second;
    std::vector<Sequence> result;
    const auto add = [&](const Sequence& start, const std::vector<Sequence>& rests) {
      for (Sequence sequence : rests) {
        const bool is_doubled =
            !start.empty() && !sequence.empty() && repeats(start[0]) && repeats(sequence[0]);
        if (!is_doubled) sequence.insert(sequence.begin(), start.begin(), start.end());
        add_once(result, sequence);
        if (result.size() > kMostResults) throw TooMany{};
      }
    };
    const bool a_has = i < a_.size();
    const bool b_has = j < b_.size();
    const bool a_repeats = a_has && repeats(a_[i]);
    const bool b_repeats = b_has && repeats(b_[j]);
    if (!a_has && !b_has) {
      result.emplace_back();
    } else if (a_repeats && b_repeats) {
      // Both wildcards match the same stretch of the subject, and then one of them ends.
      add({a_[i]}, from(i + 1, j));
      add({a_[i]}, from(i, j + 1));
    } else if (a_repeats) {
      add({}, from(i + 1, j));
      if (b_has) add({b_[j]}, from(i, j + 1));
    } else if (b_repeats) {
      add({}, from(i, j + 1));
      if (a_has) add({a_[i]}, from(i + 1, j));
    } else if (a_has && b_has) {
      for (const Element& both : meet(a_[i], b_[j])) add({both}, from(i + 1, j + 1));
    }
    return results_[{i, j}] = std::move(result);
  }

 private:
  const Sequence& a_;
  const Sequence& b_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Sequence>> results_;
};

std::vector<Piece> meet(const Piece& a, const Piece& b) {
  if (a.kind == Piece::Kind::kCharacter)
    return b.accepts(a.character) ? std::vector{a} : std::vector<Piece>{};
  if (b.kind == Piece::Kind::kCharacter) return meet(b, a);
  // Cut the characters into intervals at the ends of all ranges. Each bracket accepts either all of an
  // interval or none of it, so testing its first character is enough.
  std::vector<char32_t> edges;
  for (const Piece* bracket : {&a, &b}) {
    for (const CharRange range : bracket->ranges) edges.insert(edges.end(), {range.first, range.last + 1});
  }
  std::ranges::sort(edges);
  Piece result{Piece::Kind::kBracket, 0, a.negated && b.negated};
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const char32_t first = edges[i - 1];
    if (first != edges[i] && (a.accepts(first) && b.accepts(first)) != result.negated)
      result.ranges.push_back({first, edges[i] - 1});
  }
  return result.ranges.empty() && !result.negated ? std::vector<Piece>{} : std::vector{result};
}

std::vector<Segment> meet(const Segment& a, const Segment& b) {
  if (a.is_literal()) return b.matches(a.text()) ? std::vector{a} : std::vector<Segment>{};
  if (b.is_literal()) return meet(b, a);
  std::vector<Segment> globs;
  Overlay overlay(a.pieces(), b.pieces());
  for (const std::vector<Piece>& pieces : overlay.from(0, 0)) {
    Segment glob = Segment::glob(pieces);
    // No component is empty, `.` or `..`.
    if (!glob.is_literal() || glob.text().find_first_not_of('.') != std::string::npos ||
        glob.text().size() > 2)
      globs.push_back(std::move(glob));
  }
  return globs;
}

Segments all_segments(const Pattern& pattern) {
  Segments segments = literal_segments(pattern.base());
  segments.insert(segments.end(), pattern.tail().begin(), pattern.tail().end());
  segments.push_back(Segment::deep());
  return segments;
}

}  // namespace

std::optional<std::vector<Pattern>> common_patterns(const Pattern& a, const Pattern& b) {
  const Segments left = all_segments(a);
  const Segments right = all_segments(b);
  std::vector<Pattern> patterns;
  try {
    Overlay overlay(left, right);
    for (const Segments& segments : overlay.from(0, 0))
      add_once(patterns, Pattern("", segments, Reach::kBeneath));
  } catch (const TooMany&) {
    return std::nullopt;
  }
  return patterns;
}

}  // namespace dshc
