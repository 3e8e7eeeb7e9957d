// Choosing the files that the gate judges, among those of the work tree and those of the base.
#pragma once

#include "driver/gate/gate.hpp"
#include "driver/gate/revision_host.hpp"

namespace dshc::driver {

struct Selection {
  /// These two are relative to the current directory. A policy maps to whether the request names it.
  std::set<std::string> projects;
  std::map<std::string, bool> policies;
  /// The real paths of the files that git tracks, also in submodules, or would add.
  std::set<std::string> committable;
};

/// Throws Failure.
Selection select_files(const Host& host, const Git& git, const RevisionHost& base,
                       const GateRequest& request);

}  // namespace dshc::driver
