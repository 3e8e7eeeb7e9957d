// Answers "may the program do this?" for subjects as users type them.
#pragma once

#include "compiler/files/view.hpp"
#include "compiler/semantics/decision.hpp"

namespace dshc {

struct Answer {
  Decision decision;
  /// Where the decision was made: in a ceiling, if only that denies the subject.
  const EffectivePolicy* effective = nullptr;
  /// Set if a ceiling decided.
  const Ceiling* ceiling = nullptr;
  /// The path that was judged, if links lead there from the one asked about.
  std::optional<std::string> resolved{};
  /// Denied because it is allowed in only one layout of the parameters that have no value.
  bool depends_on_layout = false;
};

class Authorizer {
 public:
  /// With `files`, paths are resolved on that file system. Relative ones start at `directory`, or if that
  /// is empty at the workspace. The policy and `files` must outlive the judge.
  Authorizer(const Policy& policy, Os os, const Values& values, std::size_t mode,
             const FileSystem* files = nullptr, std::string directory = "");

  /// A path is literal text, except that it may start with `~` or a parameter. Throws BadItem.
  [[nodiscard]] Answer ask(Axis axis, std::string_view subject) const;

 private:
  struct PolicyLayer {
    EffectivePolicy effective;
    const Ceiling* ceiling;
    /// The policy's own bound policy in the same layout, in which a subject's parameters are looked up.
    std::shared_ptr<const BoundPolicy> bound;
  };

  [[nodiscard]] std::string absolute(const BoundPolicy& bound, std::string_view subject) const;
  [[nodiscard]] Answer ask_about_file(const PolicyLayer& layer, Axis axis, std::string_view subject) const;

  std::vector<PolicyLayer> layers_;
  /// Forgets between questions, since links change while a stream runs.
  std::optional<FileSystem> files_;
  std::string directory_;
};

}  // namespace dshc
