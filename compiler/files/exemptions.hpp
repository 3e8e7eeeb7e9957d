// Tells the walk which directories it can skip because the terms that it searches for except them, as the
// standard secrets except `node_modules`.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

class Exemptions {
 public:
  /// Notes a term that the walk searches for. If `only_in` is given, its matches are needed only there.
  void add(const Term& term, const std::optional<Set>& only_in);

  /// Whether the walk can skip `directory`: some term excepts all of it, and no term needs `**` to descend
  /// into it.
  [[nodiscard]] bool cover(const std::string& directory) const;

 private:
  struct Search {
    Set head;
    /// The exceptions that are plain patterns, and so cover all that lies beneath a match.
    Set excepted_trees;
    std::optional<Set> only_in;
  };

  /// The terms that have a `**`, in the head or in an exception.
  std::vector<Search> searches_;
  /// The distinct `excepted_trees` of the terms with `**` in the head. Only a directory in one of them can be
  /// skipped, so cover() tests these first.
  std::vector<Set> candidates_;
};

}  // namespace dshc
