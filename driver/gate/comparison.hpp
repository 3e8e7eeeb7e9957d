// Comparing two versions of one policy, as strictly as the gate does.
#pragma once

#include "compiler/queries/diff.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

struct Comparison {
  Difference difference;
  /// What else may widen the sandbox. Each is a sentence that starts with its place in a file.
  std::vector<std::string> objections{};

  [[nodiscard]] bool fails() const { return !difference.gained.empty() || !objections.empty(); }
};

/// Does what `diff` does, and also objects to each side effect, and to a ceiling that is gone or allows more.
/// It compares again with other values for the parameters that differ between machines. Throws OutOfBudget.
Comparison compare_policies(const Policy& before, const Policy& after, const DiffOptions& options);

/// The symbolic links of a work tree, which is taken to be the workspace.
struct RepositoryLinks {
  const Host& old_host;
  const Host& new_host;
  std::string top;
  /// Real paths.
  std::vector<std::string> links;
};

/// An objection for each of the links through which an allow now reaches something new. Throws OutOfBudget.
std::vector<std::string> objections_to_links(const Policy& before, const Policy& after,
                                             const DiffOptions& options, const RepositoryLinks& repository);

}  // namespace dshc::driver
