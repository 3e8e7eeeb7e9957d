// What the user chooses within a policy: its parameters' values, a mode and a system. A choice that does not
// fit the policy throws Failure, since ignoring it would answer a different question from the one asked.
#pragma once

#include "driver/context.hpp"

namespace dshc::driver {

/// The options that most requests share.
struct Choices {
  /// The values that the user has given to parameters; see give_value.
  Values values{};
  std::optional<std::string> mode{};
  std::optional<Os> os{};
  /// Whether a warning that the policy has not accepted counts as an error.
  bool strict = false;
  /// Whether to report less. This never changes a status, and never hides that more is allowed than the
  /// policy says.
  bool quiet = false;

  /// The least severity at which a finding fails the request.
  [[nodiscard]] Severity fatal() const { return strict ? Severity::kWarning : Severity::kError; }
  /// `os` alone, or every system.
  [[nodiscard]] Systems systems() const { return os ? only(*os) : kAllSystems; }
};

/// Sets a parameter's value. Throws Failure if the value is not UTF-8.
void give_value(Values& values, const std::string& name, const std::string& value);

/// The system called `name`, ignoring case.
Os system_named(const std::string& name);

/// `wanted` in lower case, which must be one of `formats`; by default the first of them.
std::string chosen_format(const std::optional<std::string>& wanted, const std::vector<std::string>& formats);

/// Each value must be for a parameter of one of the policies or of their ceilings.
void require_declared(const Values& values, const std::vector<const Policy*>& policies);

void require_holds_on(const Policy& policy, Os os);

/// The index of the chosen mode, or of the default one.
std::size_t chosen_mode(const Policy& policy, const Choices& choices);

/// The same, for a command that would have nothing to do in an unconfined mode. `verb` says what it does.
std::size_t chosen_confined_mode(const Policy& policy, const Choices& choices, std::string_view verb);

/// The chosen system; else `preferred`, if the policy is meant for that; else the policy's first system.
Os chosen_system(const Policy& policy, const Choices& choices, Os preferred);

struct MachineValues {
  /// The values that the user gave, with relative paths made absolute.
  Values given;
  /// Those, and the machine's own value for each other parameter that has one there.
  Values all;
};

/// The parameters' values on the machine of `files`, for a process that is started as `process` says.
MachineValues values_here(const Policy& policy, const Values& given, const FileSystem& files,
                          const ProcessContext& process);

}  // namespace dshc::driver
