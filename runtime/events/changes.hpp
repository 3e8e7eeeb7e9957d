// Finding which files changed during a run, for the audit log.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc::runtime {

struct FileChange {
  std::string path;
  /// "created", "changed" or "removed"; "unknown" for a directory that could not be listed.
  std::string_view kind;
};

/// The state of some directory trees at the moment when this object was made.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  /// How the trees differ now, in tree order.
  [[nodiscard]] virtual std::vector<FileChange> changes() const = 0;
};

}  // namespace dshc::runtime
