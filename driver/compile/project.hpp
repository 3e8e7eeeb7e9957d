// dshc.yaml: which policies `dshc build` compiles, and to where. docs/teams.md describes the file.
#pragma once

#include "driver/compile/compilation.hpp"

namespace dshc::driver {

/// An entry of `policies`. Its paths have been joined to the project file's directory, so they can be opened
/// from the current one. Each span is the place in the project file to blame for a failure.
struct ProjectPolicy {
  struct Output {
    Span span;
    std::string path;
    ArtifactRequest request;
  };

  Span span;
  std::string source;
  std::optional<std::string> ceiling{};
  Span ceiling_span{};
  std::vector<Output> outputs{};
};

/// The path of the nearest dshc.yaml in or above the current directory. The search stops at the top of a git
/// repository. Throws Failure if there is none.
std::string find_project(const Host& host);

/// If this adds to `errors`, the result is incomplete and must not be built.
std::vector<ProjectPolicy> read_project(const Host& host, const Source& source, Diagnostics& errors);

}  // namespace dshc::driver
