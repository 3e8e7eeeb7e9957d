// Reading the policy that a request names. Every command loads its policies through these functions.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

struct Loaded {
  /// Never null once loaded. It is kept at a fixed address, since bound policies refer to it.
  std::unique_ptr<const Policy> policy;
  /// If there are any, the policy must not be checked or lowered, and serves only to render them.
  Diagnostics errors;
};

/// A ceiling that is set from outside a policy, as dshc.yaml can.
struct ExtraCeiling {
  /// The place that sets it.
  Span span;
  Loaded loaded;
};

/// Loads text that has been read already, and takes it for a policy whatever it looks like. `ceiling` joins
/// the ceilings that the text names, and its errors join the policy's.
Loaded load_text(const Context& context, const Input& input,
                 std::optional<ExtraCeiling> ceiling = std::nullopt);

/// The same, but for another tool's file this throws a Failure that points to `dshc import`.
Loaded load(const Context& context, const Input& input, std::optional<ExtraCeiling> ceiling = std::nullopt);
/// `path` may also be a pipe, or "-" for standard input.
Loaded load(const Context& context, const std::string& path);

/// Loads a policy or imports another tool's file. The tool is the one named by `from`, or else the one whose
/// file this looks like. A file named *.dsh is always a policy.
Loaded load_any(const Context& context, const std::string& path, const std::optional<std::string>& from);

/// Reports the errors to the observer, and says whether there were none.
bool resolved_or_reported(const Context& context, const Loaded& loaded);

/// The names of the user's files that make up the policy and its ceilings.
std::vector<std::string> files_of(const Policy& policy);

}  // namespace dshc::driver
