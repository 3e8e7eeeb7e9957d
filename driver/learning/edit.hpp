// Adds statements to the text of a policy, and changes nothing that is there.
#pragma once

#include <vector>

#include "compiler/host/input.hpp"

namespace dshc::driver {

struct Additions {
  /// These go after the policy's last `use`.
  std::vector<std::string> uses{};
  /// The lines of a last paragraph.
  std::vector<std::string> paragraph{};
};

class PolicyEdit {
 public:
  /// The new lines end as the first of the policy does. As under `fmt`, UTF-16 becomes UTF-8.
  PolicyEdit(const Input& policy, const Additions& additions);

  [[nodiscard]] std::string bytes() const;
  /// Empty if nothing is added.
  [[nodiscard]] std::string unified_diff() const;

 private:
  struct Line {
    /// As in a diff: a space, `+` or `-`.
    char mark;
    /// With its line end, if it has one.
    std::string text;
  };

  [[nodiscard]] std::string hunk(std::size_t begin, std::size_t end) const;

  std::string name_;
  std::vector<Line> lines_;
};

}  // namespace dshc::driver
