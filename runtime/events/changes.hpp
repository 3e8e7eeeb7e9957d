// Which files changed during a run, found by comparing their status before and after.
#pragma once

#include <array>

#include "compiler/files/view.hpp"
#include "compiler/host/progress.hpp"

namespace dshc::runtime {

struct FileChange {
  std::string path;
  /// "created", "changed" or "removed"; "unknown" for a directory that could not be listed.
  std::string_view kind;
};

/// The topmost paths that the command can write, but for devices, the kernel's own trees and `scratch`.
std::vector<std::string> writable_roots(const FileView& view, const std::string& scratch);

class Snapshot {
 public:
  /// Follows no link.
  explicit Snapshot(std::vector<std::string> roots);

  /// In tree order.
  [[nodiscard]] std::vector<FileChange> changes() const;

 private:
  struct Status {
    /// The inode, mode, owner, size and change time, which a program cannot set back.
    std::array<std::int64_t, 5> facts;
    bool unlisted = false;
  };
  using Statuses = std::map<std::string, Status, TreeOrder>;

  static void visit(int directory, const std::string& name, const std::string& path, Statuses& into,
                    Progress& progress);
  [[nodiscard]] Statuses take() const;

  std::vector<std::string> roots_;
  Statuses before_;
};

}  // namespace dshc::runtime
