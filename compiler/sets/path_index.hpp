// An index for finding the ancestors and descendants of a path in a list of paths.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "compiler/sets/budget.hpp"

namespace dshc {

/// Finds, in a list of literal paths, the paths that lie above or beneath a given path. A query returns
/// positions in the list that was passed to the constructor, in ascending order.
///
/// The index keeps views of the paths, so they must outlive it. Queries update the index, so threads
/// cannot share it.
class PathIndex {
 public:
  PathIndex() = default;
  explicit PathIndex(const std::vector<std::string_view>& paths);

  /// Returns the positions of the entries that equal `path` or are its ancestors.
  [[nodiscard]] std::vector<std::size_t> above(std::string_view path) const;
  /// Returns the positions of the entries that equal `path`, are its ancestors, or lie beneath it.
  [[nodiscard]] std::vector<std::size_t> related(std::string_view path) const;
  /// Whether `test` holds for one of the positions that above() would return. It is quicker, since it neither
  /// lists nor orders them.
  template <typename Test>
  [[nodiscard]] bool any_above(std::string_view path, const Test& test) const {
    if (!is_sorted()) return std::ranges::any_of(above(path), test);
    for (std::size_t at = nearest_above(path); at != kNone; at = entries_[at].parent) {
      spend(kStepsPerEntry / 2);
      if (test(entries_[at].number)) return true;
    }
    return false;
  }

 private:
  /// The first queries scan every entry, and the entries are sorted only after this many. Sorting costs about
  /// as much as this many scans, and most indexes are queried only a few times.
  static constexpr std::size_t kScans = 48;
  /// The steps to spend on each entry that a query finds. This includes the work that the caller does on it.
  static constexpr std::size_t kStepsPerEntry = 8;
  static constexpr std::size_t kNone = ~std::size_t{0};
  struct Entry {
    std::string_view path;
    /// The position of `path` in the list that was passed to the constructor.
    std::size_t number;
    /// The index in `entries_` of the nearest earlier entry that is `path` or an ancestor of it, or kNone if
    /// there is no such entry. sort() fills this in.
    std::size_t parent = kNone;
  };

  /// Implements above() and, if `beneath` is true, related().
  [[nodiscard]] std::vector<std::size_t> collect(std::string_view path, bool beneath) const;
  void sort() const;
  [[nodiscard]] bool is_sorted() const { return queries_ >= kScans; }
  /// The index in the sorted `entries_` of the last entry that is `path` or an ancestor of it, or kNone.
  [[nodiscard]] std::size_t nearest_above(std::string_view path) const;

  /// In the caller's order at first, and in TreeOrder once sort() has run.
  mutable std::vector<Entry> entries_;
  mutable std::size_t queries_ = 0;
};

}  // namespace dshc
