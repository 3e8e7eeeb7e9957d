// Matches the entries of one directory against many patterns at once, for the walk in walk.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "compiler/host/file_system.hpp"
#include "compiler/sets/search.hpp"

namespace dshc {

/// A position in a pattern: the pattern's number in the walk, and the segment of its tail (the part from the
/// first wildcard on) that the next path component must match.
struct Cursor {
  std::size_t pattern;
  const Segment* segment;
  auto operator<=>(const Cursor&) const = default;
};
using Cursors = std::vector<Cursor>;

/// A directory entry that some pattern matches, or beneath which some pattern may match.
struct EntryMatch {
  std::string path;
  FileKind kind;
  /// The numbers of the patterns that match the entry itself.
  std::vector<std::size_t> matched;
  /// The cursors with which to continue inside the entry, if it is a directory or a link.
  Cursors unfinished;
};

/// Tests the entries of a directory against the cursors that have reached that directory.
class Matcher {
 public:
  /// A cursor at `**` tries the segment after the `**` on each entry, and is also carried unchanged into
  /// every subdirectory. If `descends` is false, the cursors at `**` are dropped instead.
  Matcher(const Patterns& patterns, const Cursors& cursors, bool descends);

  /// Whether this matcher was built from these arguments, and so can be reused. Most directories of a walk
  /// have the same cursors as the previous one.
  [[nodiscard]] bool is_for(const Cursors& cursors, bool descends) const {
    return descends == descends_ && cursors == given_;
  }
  /// Whether there is no cursor to try, so that the directory need not be read.
  [[nodiscard]] bool has_no_cursors() const { return trying_.empty(); }
  /// Whether a cursor matches the entry or continues into it. This is a cheap filter to
  /// apply before follow().
  [[nodiscard]] bool wants(std::string_view name, FileKind kind) const;
  /// Advances the cursors over one entry of `directory`.
  [[nodiscard]] EntryMatch follow(const std::string& directory, const DirectoryEntry& entry) const;

 private:
  /// A filter on the first or the last byte of a name, which rules out most cursors without running a glob
  /// match. For each byte it holds a bit mask of the cursors whose segment could have that byte there. A
  /// cursor's bit is its index in `trying_` modulo 64, so several cursors may share a bit.
  class ByteFilter {
   public:
    /// Registers a cursor whose segment requires `byte` at this end, or allows any byte if that is nullopt.
    void add(std::size_t cursor, std::optional<char> byte);
    [[nodiscard]] std::uint64_t allowing(char byte) const {
      return any_ | by_byte_[static_cast<unsigned char>(byte)];
    }

   private:
    std::uint64_t any_ = 0;
    std::array<std::uint64_t, 256> by_byte_{};
  };

  /// Calls `visit` with each cursor in `trying_` whose segment matches `name`.
  template <typename Visit>
  void for_each_match(std::string_view name, Visit visit) const;

  const Patterns& patterns_;
  Cursors given_;
  bool descends_;
  /// The cursors to test against each entry. None of them is at a `**`.
  Cursors trying_;
  /// The cursors at a `**`, which every subdirectory inherits.
  Cursors staying_;
  ByteFilter first_;
  ByteFilter last_;
};

}  // namespace dshc
