// The record of refused accesses, which the broker or the live view keeps in an anonymous file of dshc's. A
// broker that watches keeps an AttemptLog in the same file.
#pragma once

#include <set>
#include <unordered_set>

#include "runtime/events/attempts.hpp"
#include "runtime/events/denials.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

class DenialLog {
 public:
  /// Appends to `file`, which must outlive this object.
  explicit DenialLog(int file) : file_(file) {}

  /// Does nothing for a denial that is recorded already, or after the first thousand on its axis.
  void record(Axis axis, const std::string& path);
  /// Does nothing for an attempt that is recorded already, or once the attempts have taken `most_bytes`.
  void record(const Attempt& attempt, std::size_t most_bytes);

 private:
  int file_;
  /// The hashes of the entries, of which there may be millions.
  std::unordered_set<std::size_t> attempts_;
  std::size_t attempt_bytes_ = 0;
  std::map<Axis, std::set<std::string>> recorded_;
};

/// What a DenialLog has appended to `file`. Both throw Failure.
std::vector<Denial> read_denials(const Descriptor& file);
AttemptLog read_attempts(const Descriptor& file);

}  // namespace dshc::runtime
