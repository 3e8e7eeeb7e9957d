// `run --mark-denials`. The kernel does not say what it refused, so outside the live view this reads the
// command's own complaints.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc::cli {

class Denials {
 public:
  /// What the live view refused.
  using Known = std::vector<std::pair<Axis, std::string>>;

  /// Keeps the end of what the command writes on standard error.
  void observe(std::string_view errors);

  /// For a command that failed in `directory`: the marker, and what is known of each denied path; or nothing.
  [[nodiscard]] std::string report(const EffectivePolicy& effective, const std::string& directory,
                                   const Known& known) const;

 private:
  std::string errors_;
};

}  // namespace dshc::cli
