// The record of refused accesses, which the broker or the live view keeps in an anonymous file of dshc's.
#pragma once

#include <set>

#include "runtime/events/denials.hpp"
#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

class DenialLog {
 public:
  /// Appends to `file`, which must outlive this object.
  explicit DenialLog(int file) : file_(file) {}

  /// Does nothing for a denial that is recorded already, or after the first thousand on its axis.
  void record(Axis axis, const std::string& path);
  /// Records a Denial that `is_only_seen`. These have a limit of their own, which is much higher.
  void record_attempt(Axis axis, const std::string& path);

 private:
  int file_;
  std::set<std::string> attempts_;
  std::size_t attempt_bytes_ = 0;
  std::map<Axis, std::set<std::string>> recorded_;
};

/// What a DenialLog has appended to `file`. Throws Failure.
std::vector<Denial> read_denials(const Descriptor& file);
/// Whether attempts have been left out of `file`. Throws Failure.
bool has_overflowed(const Descriptor& file);

}  // namespace dshc::runtime
