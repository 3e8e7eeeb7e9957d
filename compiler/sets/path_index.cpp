#include "compiler/sets/path_index.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"

namespace dshc {

PathIndex::PathIndex(const std::vector<std::string_view>& paths) {
  spend(60 * paths.size());
  entries_.reserve(paths.size());
  for (const std::string_view path : paths) entries_.push_back({path, entries_.size()});
}

std::vector<std::size_t> PathIndex::above(std::string_view path) const { return collect(path, false); }
std::vector<std::size_t> PathIndex::related(std::string_view path) const { return collect(path, true); }

void PathIndex::sort() const {
  std::ranges::stable_sort(entries_, TreeOrder{}, &Entry::path);
  for (std::size_t i = 1; i < entries_.size(); ++i) {
    std::size_t parent = i - 1;
    while (parent != kNone && !is_within(entries_[i].path, entries_[parent].path)) {
      parent = entries_[parent].parent;
    }
    entries_[i].parent = parent;
  }
}

std::size_t PathIndex::nearest_above(std::string_view path) const {
  if (path == "/") path = "";
  spend(20 * static_cast<std::size_t>(std::bit_width(entries_.size())));
  // In tree order, every entry that is an ancestor of `path` is either the entry just before `next` or an
  // ancestor of that entry. Following the parent links from there therefore finds them all.
  const auto next = std::ranges::upper_bound(entries_, path, TreeOrder{}, &Entry::path);
  std::size_t at = next == entries_.begin() ? kNone : static_cast<std::size_t>(next - entries_.begin()) - 1;
  while (at != kNone && !is_within(path, entries_[at].path)) at = entries_[at].parent;
  return at;
}

std::vector<std::size_t> PathIndex::collect(std::string_view path, bool beneath) const {
  if (path == "/") path = "";
  std::vector<std::size_t> numbers;
  // Everything lies beneath the root, where a pattern such as `/**/name` starts.
  if (beneath && path.empty()) {
    spend(kStepsPerEntry * entries_.size());
    numbers.resize(entries_.size());
    std::iota(numbers.begin(), numbers.end(), std::size_t{0});
    return numbers;
  }
  numbers.reserve(16);
  if (++queries_ < kScans) {
    for (const Entry& entry : entries_) {
      const bool longer = entry.path.size() > path.size();
      if (longer ? beneath && is_within(entry.path, path) : is_within(path, entry.path))
        numbers.push_back(entry.number);
    }
    spend(kStepsPerEntry * entries_.size() / 2);
    return numbers;
  }
  if (queries_ == kScans) sort();
  for (std::size_t at = nearest_above(path); at != kNone; at = entries_[at].parent)
    numbers.push_back(entries_[at].number);
  std::ranges::reverse(numbers);
  // The entries beneath `path` are contiguous, and follow it.
  for (auto entry = beneath ? std::ranges::upper_bound(entries_, path, TreeOrder{}, &Entry::path)
                            : entries_.end();
       entry != entries_.end() && is_within(entry->path, path); ++entry) {
    numbers.push_back(entry->number);
  }
  spend(kStepsPerEntry * numbers.size());
  // Entries with the same path are in order already, and a merge sort gains from such runs.
  if (!std::ranges::is_sorted(numbers)) std::ranges::stable_sort(numbers);
  return numbers;
}

}  // namespace dshc
