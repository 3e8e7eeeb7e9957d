// Matching the entries of one directory against the patterns that have come that far.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "compiler/host/file_system.hpp"
#include "compiler/sets/search.hpp"

namespace dshc {

/// How far into its tail a pattern has matched.
struct Cursor {
  std::size_t pattern;
  const Segment* segment;
  auto operator<=>(const Cursor&) const = default;
};
using Cursors = std::vector<Cursor>;

/// An entry that some pattern matches or leads through.
struct Lead {
  std::string path;
  FileKind kind;
  std::vector<std::size_t> matched;
  Cursors unfinished;
};

class Matcher {
 public:
  /// A `**` lets the next segment try each entry and, if it `descends`, stays where it is for every
  /// subdirectory.
  Matcher(const Patterns& patterns, const Cursors& cursors, bool descends);

  /// Most directories have the same cursors as the one before.
  [[nodiscard]] bool is_for(const Cursors& cursors, bool descends) const {
    return descends == descends_ && cursors == given_;
  }
  [[nodiscard]] bool is_idle() const { return trying_.empty(); }
  /// Whether the entry is a lead.
  [[nodiscard]] bool wants(std::string_view name, FileKind kind) const;
  [[nodiscard]] Lead follow(const std::string& directory, const DirectoryEntry& entry) const;

 private:
  /// For each byte, the cursors whose segment could have it at one end of a name. A cursor's bit is its
  /// number modulo 64.
  class End {
   public:
    void add(std::size_t cursor, std::optional<char> byte);
    [[nodiscard]] std::uint64_t allowing(char byte) const {
      return any_ | by_byte_[static_cast<unsigned char>(byte)];
    }

   private:
    std::uint64_t any_ = 0;
    std::array<std::uint64_t, 256> by_byte_{};
  };

  template <typename Visit>
  void for_each_match(std::string_view name, Visit visit) const;

  const Patterns& patterns_;
  Cursors given_;
  bool descends_;
  Cursors trying_;
  Cursors staying_;
  End first_;
  End last_;
};

}  // namespace dshc
