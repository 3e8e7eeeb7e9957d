// The machine of the user who runs dshc, as the code that knows about particular programs sees it.
#pragma once

#include "compiler/host/file_system.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc::driver {

struct User {
  const FileSystem& files;
  /// Bound to this machine's values.
  const EffectivePolicy& effective;
  /// The variables outside the sandbox.
  const Environment& variables;

  /// The value of a variable whose name may be in either case, or "".
  [[nodiscard]] std::string variable(std::string_view name) const;
  /// The canonical form of a path that starts with `/`, `~` or `$PARAMETER`.
  [[nodiscard]] std::string path(std::string_view written) const;
  /// A canonical path as a message shows it.
  [[nodiscard]] std::string shown(const std::string& path) const;
  /// Whether the policy allows reading what `path` leads to.
  [[nodiscard]] bool may_read(const std::string& path) const;
  /// Whether the policy accepts a finding about `path`, which is "" for one that is about no file.
  [[nodiscard]] bool accepts(Code code, const std::string& path) const;
};

/// The value of a variable whose name may be in either case, or "".
std::string value_in(const Environment& variables, std::string_view name);

/// The `use` that has brought a module of the standard library into `policy`, in the user's own files.
std::optional<Span> use_of(const Policy& policy, std::string_view module);

/// Whether a command line seems to start `program`, perhaps through a wrapper such as `env` or `sh -c`.
bool starts_program(const std::vector<std::string>& command, std::string_view program);

/// Adds `warning`, which is about `path`, to `findings`, unless the policy accepts it.
void warn_unless_accepted(const User& user, const std::string& path, Diagnostic warning,
                          Diagnostics& findings);

}  // namespace dshc::driver
