// The rules that keep a command's output from overwriting its inputs, or settings that the user would lose.
#pragma once

#include <set>

#include "compiler/host/host.hpp"
#include "targets/target.hpp"

namespace dshc::driver {

/// The files that must not be overwritten, by whichever name or link they are reached. They need not exist
/// yet.
class KeptFiles {
 public:
  KeptFiles(const Host& host, const std::vector<std::string>& paths);

  void add(const std::string& path);
  /// Whether writing `output` would replace one of them. Writing to standard output, a device or a pipe
  /// replaces nothing.
  [[nodiscard]] bool would_be_replaced_by(const std::string& output) const;

 private:
  const Host& host_;
  std::set<decltype(FileStatus::inode)> existing_;
  /// By comparable_path.
  std::set<std::string> missing_;
};

/// Whether writing `output` would replace one of `inputs`, or make or replace any policy or dshc.yaml.
bool would_overwrite_policy(const Host& host, const std::string& output,
                            const std::vector<std::string>& inputs = {});
/// Throws Failure if it would.
void require_policies_kept(const Host& host, const std::string& output,
                           const std::vector<std::string>& inputs = {});

/// Throws Failure if `output` is the settings file of the target's tool, and holds settings that dshc does
/// not write.
void require_replaceable(const Host& host, const Target& target, const std::string& output);

}  // namespace dshc::driver
