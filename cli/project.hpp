// dshc.yaml: which policies to compile, and to where.
#pragma once

#include "cli/arguments/options.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc::cli {

/// Paths are ready to be opened from the current directory.
struct ProjectPolicy {
  struct Output {
    Span span;
    /// As `compile` would be given them.
    Options options;
  };

  Span span;
  std::string source;
  std::optional<std::string> ceiling{};
  Span ceiling_span{};
  std::vector<Output> outputs{};
};

/// The nearest dshc.yaml at or above the current directory, within its repository. Throws Failure.
std::string find_project();

/// The result is of no use if `errors` gained any.
std::vector<ProjectPolicy> read_project(const Source& source, Diagnostics& errors);

}  // namespace dshc::cli
