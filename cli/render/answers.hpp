// The answers of `explain`, as text and as JSON.
#pragma once

#include "compiler/queries/authorizer.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::cli {

class AnswerWriter {
 public:
  AnswerWriter(const Policy& policy, std::size_t mode);

  /// One line. `more` holds further members, each after a comma.
  std::string json(Axis axis, std::string_view subject, const Answer& answer, std::string_view more);
  /// `modes` are the others that would allow it.
  [[nodiscard]] std::string text(Axis axis, const std::string& subject, const Answer& answer,
                                 const std::vector<std::string>& modes) const;

 private:
  using Role = Citation::Role;

  [[nodiscard]] Json json_citation(const Policy& owner, const Citation& citation) const;
  /// The rule with only the item that matters.
  [[nodiscard]] std::string rule_text(const Term& term) const;
  [[nodiscard]] std::string cite(const Policy& owner, const Citation& citation, bool allowed) const;

  const Policy& policy_;
  std::size_t mode_;
  std::string marker_;
  std::string json_marker_;
  std::map<std::tuple<const Term*, Role, Span>, std::string> rules_;
};

}  // namespace dshc::cli
