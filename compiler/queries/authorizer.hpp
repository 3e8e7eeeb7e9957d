// Answers "may the program do this?" for subjects as users type them.
#pragma once

#include "compiler/files/view.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "compiler/semantics/decision.hpp"

namespace dshc {

/// The decision on one subject, and where it came from.
struct Answer {
  Decision decision;
  /// The effective policy that made the decision. It is a ceiling's if the policy itself allows the subject
  /// and that ceiling denies it. It points into the Authorizer.
  const EffectivePolicy* effective = nullptr;
  /// Set if a ceiling decided.
  const Ceiling* ceiling = nullptr;
  /// The real path that was decided, if the path asked about leads there through symbolic links.
  std::optional<std::string> resolved{};
  /// Set if the subject is denied although the first layout allows it, so that the answer depends on where
  /// the parameters without a value turn out to be.
  bool depends_on_layout = false;
  /// The keys that the proxy adds for the endpoint, or whose placeholder the variable holds.
  std::vector<CredentialUse> credentials{};
};

/// Decides single subjects for one mode on one system. A subject is allowed only if the policy and all its
/// ceilings allow it in every layout.
class Authorizer {
 public:
  /// If `files` is given, the links in paths are resolved on that file system. A relative path starts at
  /// `directory`, or at the workspace if `directory` is empty. The policy and `files` must
  /// outlive this object.
  Authorizer(const Policy& policy, Os os, const Values& given, std::size_t mode,
             const FileSystem* files = nullptr, std::string directory = "");

  /// Decides whether `subject` is allowed on `axis`. A path is literal text, except that it may start with
  /// `~` or a parameter. Throws BadItem if the subject is malformed.
  [[nodiscard]] Answer ask(Axis axis, std::string_view subject) const;

 private:
  /// One of the effective policies that must all allow a subject: the policy's or a ceiling's, in one layout.
  struct PolicyLayer {
    EffectivePolicy effective;
    /// Null for a layer of the policy itself.
    const Ceiling* ceiling;
    /// The main policy bound in this layer's layout. A parameter in a subject is looked up here even for a
    /// ceiling's layer, so that the policy and its ceilings are asked about the same path.
    std::shared_ptr<const BoundPolicy> bound;
  };

  /// Makes `subject` an absolute path, expanding a leading `~` or parameter. Throws BadItem.
  [[nodiscard]] std::string absolute(const BoundPolicy& bound, std::string_view subject) const;
  [[nodiscard]] Answer ask_about_file(const PolicyLayer& layer, Axis axis, std::string_view subject) const;

  std::vector<PolicyLayer> layers_;
  std::vector<CredentialUse> credentials_;
  /// Its cache is emptied before each question, because links may change during a long series of questions.
  std::optional<FileSystem> files_;
  std::string directory_;
};

}  // namespace dshc
