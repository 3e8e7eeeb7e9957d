#include "compiler/sets/pattern.hpp"

#include <set>

#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"

namespace dshc {
namespace {

/// The steps to spend on making a pattern and the Set that usually holds it, including their memory. Each
/// segment of the tail costs as much again.
constexpr std::size_t kStepsToMake = 800;

/// Removes the first component from `path` and returns it: given "/a/b", returns "a" and leaves "/b".
std::string_view take_component(std::string_view& path) {
  const std::string_view name = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(name.size() + 1);
  return name;
}

/// Matches the components of `path` against the start of `tail`, and returns every index in `tail` from which
/// matching could continue. The result is empty if no path that starts with `path` can match.
std::set<std::size_t> positions_after(const Segments& tail, std::string_view path, Reach reach) {
  std::set<std::size_t> positions{0};
  while (!path.empty()) {
    const std::string_view name = take_component(path);
    std::set<std::size_t> next;
    for (std::size_t at : positions) {
      if (at < tail.size() && tail[at].is_deep()) next.insert(at++);
      if (at == tail.size() && reach == Reach::kBeneath) return {at};
      if (at < tail.size() && tail[at].matches(name)) next.insert(at + 1);
    }
    positions = std::move(next);
  }
  return positions;
}

}  // namespace

Pattern::Pattern(std::string_view base, const Segments& segments, Reach reach, Folding folding, Span origin)
    : reach_(reach), folding_(folding), origin_(origin) {
  std::size_t size = base.size();
  for (const Segment& segment : segments) size += 1 + segment.text().size();
  spend(kStepsToMake + 8 * size);
  base_.reserve(size);
  base_ += base == "/" ? "" : base;
  for (const Segment& segment : segments) {
    if (tail_.empty() && segment.is_literal()) {
      base_ += '/';
      base_ += segment.text();
    } else if (!segment.is_deep() || tail_.empty() || !tail_.back().is_deep()) {
      tail_.push_back(segment);
    }
  }
  if (!tail_.empty() && tail_.back().is_deep()) {
    tail_.pop_back();
    reach_ = Reach::kBeneath;
  }
  spend(kStepsToMake * tail_.size());
  if (!folds()) return;
  folded_base_ = fold(base_, folding);
  for (const Segment& segment : tail_) folded_tail_.push_back(segment.folded(folding));
}

bool Pattern::matches(std::string_view path) const {
  spend(10 + path.size() / 16);
  if (path == "/") path = "";
  if (!is_within(path, folded_base())) return false;
  path.remove_prefix(folded_base().size());
  const Segments& tail = folded_tail();
  if (!tail.empty() && path.find(tail.back().text()) == std::string_view::npos) return false;

  // Match greedily and backtrack, as is usual for `*` in a glob. After a mismatch it is enough to let the
  // most recent `**` consume one more component. `after_deep` is the index of the segment after that `**`,
  // and `deep_end` is the part of the path that the `**` has not consumed.
  std::size_t at = 0;
  std::size_t after_deep = 0;
  std::string_view deep_end;
  while (at < tail.size() || (!path.empty() && reach_ == Reach::kExact)) {
    spend(15);
    if (at < tail.size() && tail[at].is_deep()) {
      after_deep = ++at;
      deep_end = path;
    } else if (at < tail.size() && !path.empty() && tail[at].matches(take_component(path))) {
      ++at;
    } else if (!deep_end.empty()) {
      take_component(deep_end);
      path = deep_end;
      at = after_deep;
    } else {
      return false;
    }
  }
  return true;
}

std::vector<Pattern> Pattern::moved(std::string_view from, std::string_view to) const {
  const std::string source = from == "/" ? "" : fold(from, folding_);
  if (is_within(folded_base(), source)) {
    Segments rest = literal_segments(base_);
    rest.erase(rest.begin(), rest.begin() + std::ssize(components_of(source)));
    rest.insert(rest.end(), tail_.begin(), tail_.end());
    return {Pattern(to, rest, reach_, folding_, origin_)};
  }
  if (!is_within(source, folded_base())) return {};
  std::vector<Pattern> result;
  const std::string_view below = std::string_view(source).substr(folded_base().size());
  for (const std::size_t at : positions_after(folded_tail(), below, reach_)) {
    const Segments rest(tail_.begin() + static_cast<std::ptrdiff_t>(at), tail_.end());
    result.emplace_back(to, rest, reach_, folding_, origin_);
  }
  return result;
}

Pattern Pattern::exact() const {
  Pattern result = *this;
  result.reach_ = Reach::kExact;
  return result;
}

std::vector<Pattern> Pattern::named_parents() const {
  std::vector<Pattern> parents;
  for (auto end = tail_.begin(); end != tail_.end(); ++end) {
    if (end != tail_.begin() && std::prev(end)->is_deep()) continue;
    parents.emplace_back(base_, Segments(tail_.begin(), end), Reach::kExact, folding_, origin_);
  }
  return parents;
}

bool Pattern::operator==(const Pattern& other) const {
  spend(15);
  return reach_ == other.reach_ && folded_base() == other.folded_base() &&
         folded_tail() == other.folded_tail();
}

}  // namespace dshc
