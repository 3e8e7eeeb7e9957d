// `dshc compile`: checking one policy, and writing its artifact and its report.
#pragma once

#include "driver/compile/compilation.hpp"

namespace dshc::driver {

/// The files of a compilation. Each may be "-", for standard input or output.
struct CompileFiles {
  std::string policy;
  /// By default the artifact goes to standard output.
  std::optional<std::string> output{};
  std::optional<std::string> report{};
};

/// The artifact is written only if the result is kYes. The report is written whatever the result, so that one
/// from an earlier run cannot pass for this run's, unless its path is that of the artifact, a policy or
/// a dshc.yaml. A Failure is not thrown, but given to the observer.
Status compile(const Context& context, const CompileFiles& files, const ArtifactRequest& request);

/// For a caller that could not even make a request, as when `target` names no target: tells the observer of
/// `failure`, and writes the report as compile() would have.
void fail_compilation(const Context& context, const CompileFiles& files, const std::string& target,
                      const Failure& failure);

}  // namespace dshc::driver
