// Lets a program run that is new in a directory which Landlock grants entry by entry.
//
// No broker can execute a file for a caller, so the file needs a Landlock rule, and rules cannot be added
// once the command runs. But a rule follows its inode. So before the launch some empty files without a name
// get one, and when a program that has no rule is about to be run, a copy of it in such a spare takes its
// place.
#pragma once

#include "runtime/linux/broker/handlers.hpp"
#include "runtime/linux/landlock_layer.hpp"

namespace dshc::runtime::broker {

class Spares {
 public:
  /// Makes spares on the file system of each of `directories`, as far as it can, and adds their rules to
  /// `layer`. That and `log` must outlive this object.
  Spares(const std::vector<std::string>& directories, LandlockLayer& layer, DenialLog& log);

  /// Prepares for a call of Operation::kExecute, which is then left to the kernel. A program that the policy
  /// lets run, and that can be given no rule, is logged as a denial.
  void prepare_to_run(const Request& request);

 private:
  [[nodiscard]] bool has_rule(const File& program) const;
  /// Returns false if there is no spare for it, or it cannot be replaced.
  bool replace(const Request& request, const File& program);

  const LandlockLayer& layer_;
  DenialLog& log_;
  /// By the device of their file system.
  std::map<dev_t, std::vector<Descriptor>> unused_;
};

}  // namespace dshc::runtime::broker
