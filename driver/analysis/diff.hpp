// `dshc diff`: whether a change to a policy widens the sandbox.
#pragma once

#include "compiler/queries/diff.hpp"
#include "driver/policies/choices.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

struct DiffRequest {
  /// The paths of two policies, or of other tools' files.
  std::string before;
  std::string after;
  /// Without a mode or a system, all are compared.
  Choices choices{};
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
};

struct DiffResult {
  /// kNo if the new policy gains anything, or exceeds its ceiling.
  Status status = Status::kCannotAnswer;
  Loaded before{};
  Loaded after{};
  /// Absent if the policies could not be compared. The observer has then been told why.
  std::optional<Difference> difference{};
  /// Where the new policy exceeds its ceilings.
  Diagnostics ceiling_findings{};
};

/// What to compare of two resolved policies. Throws Failure if the choices do not fit them.
DiffOptions diff_options(const Context& context, const Policy& before, const Policy& after,
                         const Choices& choices);

DiffResult diff(const Context& context, const DiffRequest& request);

}  // namespace dshc::driver
