// The `outputs` of a policy in dshc.yaml: which artifacts to make of it, and where they go.
#pragma once

#include "driver/compile/compilation.hpp"
#include "driver/policies/project.hpp"

namespace dshc::driver {

struct Output {
  /// The place in the project file to blame for a failure.
  Span span;
  std::string path;
  ArtifactRequest request;
};

/// If this adds to `errors`, the result is incomplete and must not be built.
std::vector<Output> read_outputs(const Host& host, const ProjectPolicy& entry, Diagnostics& errors);

void report_mistakes(const Context& context, const Project& project, const Diagnostics& errors);

/// Where the project's outputs take the machine's values from. The directory is the project file's, so that
/// the workspace does not depend on where dshc is run.
ProcessContext process_for(const Host& host, const Project& project);

}  // namespace dshc::driver
