// Policies from text, in the test's own process.
#pragma once

#include <memory>

#include "compiler/checks/check.hpp"
#include "compiler/resolve/load.hpp"

namespace test {

class Loaded {
 public:
  explicit Loaded(const std::string& text);

  [[nodiscard]] const dshc::Policy& policy() const { return *policy_; }
  [[nodiscard]] const dshc::Diagnostics& errors() const { return errors_; }
  /// The errors, or if there are none the findings of `check`.
  [[nodiscard]] dshc::Diagnostics findings() const;
  /// Throws if there are errors.
  [[nodiscard]] dshc::EffectivePolicy effective(dshc::Os os = dshc::Os::kLinux,
                                                const dshc::Values& values = {},
                                                const std::string& mode = "") const;
  /// Asks as `explain --os` does.
  [[nodiscard]] bool allows(dshc::Axis axis, const std::string& subject, dshc::Os os = dshc::Os::kLinux,
                            const dshc::Values& values = {}, const std::string& mode = "") const;

 private:
  void require_resolved() const;

  dshc::Diagnostics errors_;
  std::unique_ptr<dshc::Policy> policy_;
};

/// The codes, separated by spaces.
std::string codes_of(const dshc::Diagnostics& diagnostics);
inline std::string codes_of(const std::string& policy) { return codes_of(Loaded(policy).findings()); }

/// `text` after the finding's fix.
std::string fixed(std::string text, const dshc::Diagnostic& finding);

/// Joins one copy of `pattern` for each number below `count`. In each copy, `#` is replaced by that number
/// and `+` by the next one.
std::string numbered(std::string_view pattern, std::size_t count);

}  // namespace test
