// The `seatbelt` target, which lowers a policy to a profile for macOS's sandbox-exec, or to a shell script
// that contains the profile.
#pragma once

#include "targets/seatbelt/filters.hpp"
#include "targets/target.hpp"

namespace dshc::seatbelt {

/// A group of rules in the profile, with a title that is printed as a comment. A section without rules
/// is left out.
struct Section {
  std::string_view title;
  std::vector<Form> rules{};

  template <typename... Forms>
  explicit Section(std::string_view text = "", Forms... forms) : title(text) {
    (rules.push_back(std::move(forms)), ...);
  }
};

/// The sections for reading, running, writing, terminals and Unix sockets.
std::vector<Section> file_sections(const EffectivePolicy& effective, Filters& filters, Gaps& gaps);
Section network_section(const EffectivePolicy& effective, Gaps& gaps);

/// Writes the `sh` format: a script that runs its arguments under `profile`. `parameters` names the
/// parameters that the profile uses.
std::string write_wrapper(const Request& request, const std::string& profile,
                          const std::set<std::string>& parameters, const Gaps& gaps);

/// Implements Target::lower for the formats `sbpl` and `sh`.
std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::seatbelt
