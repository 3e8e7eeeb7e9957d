#pragma once

#include "targets/seatbelt/filters.hpp"
#include "targets/target.hpp"

namespace dshc::seatbelt {

/// Rules under a comment. A section without rules is not written.
struct Section {
  std::string_view title;
  std::vector<Form> rules{};

  template <typename... Forms>
  explicit Section(std::string_view text = "", Forms... forms) : title(text) {
    (rules.push_back(std::move(forms)), ...);
  }
};

std::vector<Section> file_sections(const EffectivePolicy& effective, Filters& filters, Gaps& gaps);
Section network_section(const EffectivePolicy& effective, Gaps& gaps);

/// `parameters` are those that `profile` takes.
std::string write_wrapper(const Request& request, const std::string& profile,
                          const std::set<std::string>& parameters, const Gaps& gaps);

std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::seatbelt
