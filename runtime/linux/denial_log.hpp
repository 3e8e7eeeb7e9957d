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

 private:
  int file_;
  std::map<Axis, std::set<std::string>> recorded_;
};

/// What a DenialLog has appended to `file`. Throws Failure.
std::vector<Denial> read_denials(const Descriptor& file);

}  // namespace dshc::runtime
