// What the words of a policy refer to: hover and definitions.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/policy/policy.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/syntax/syntax.hpp"

namespace dshc::lsp {

/// Works on a policy that has errors too, with the statements that did parse.
class Symbols {
 public:
  Symbols(const Host& host, const Policy& policy);

  /// Offsets are in the policy's own file.
  [[nodiscard]] Json hover(std::size_t offset) const;
  [[nodiscard]] std::vector<Span> definitions(std::size_t offset) const;

  [[nodiscard]] const Policy& policy() const { return policy_; }
  /// The statements of the policy and of the files that it uses, with those in blocks listed like any other.
  [[nodiscard]] const std::vector<syntax::Statement>& statements() const { return statements_; }

 private:
  enum class Kind { kNone, kSet, kMode, kParameter, kFile, kCode, kWord };
  struct Reference {
    Kind kind = Kind::kNone;
    std::string name{};
    Span span{};
  };

  [[nodiscard]] Reference reference_at(std::size_t offset) const;

  const Host& host_;
  const Policy& policy_;
  std::vector<syntax::Statement> statements_;
  std::vector<const Source*> sources_;
};

}  // namespace dshc::lsp
