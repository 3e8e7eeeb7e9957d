// What the words of a policy refer to: hover and definitions.
#pragma once

#include "compiler/policy/policy.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/syntax/syntax.hpp"

namespace dshc::lsp {

/// Works on a policy that has errors too, with the statements that did parse.
class Symbols {
 public:
  explicit Symbols(const Policy& policy);

  /// Offsets are in the policy's own file.
  [[nodiscard]] Json hover(std::size_t offset) const;
  [[nodiscard]] std::vector<Span> definitions(std::size_t offset) const;

  [[nodiscard]] const Policy& policy() const { return policy_; }
  /// Of every file, blocks flattened.
  [[nodiscard]] const std::vector<syntax::Statement>& statements() const { return statements_; }

 private:
  enum class Kind { kNone, kSet, kMode, kParameter, kFile, kCode, kWord };
  struct Reference {
    Kind kind = Kind::kNone;
    std::string name{};
    Span span{};
  };

  [[nodiscard]] Reference reference_at(std::size_t offset) const;

  const Policy& policy_;
  std::vector<syntax::Statement> statements_;
  std::vector<const Source*> sources_;
};

}  // namespace dshc::lsp
