// `dshc diff --base`: whether any sandbox of a git work tree allows more than it did at an earlier revision.
#pragma once

#include "driver/gate/comparison.hpp"
#include "driver/policies/choices.hpp"

namespace dshc::driver {

struct GateRequest {
  std::string base;
  /// Policies, other tools' files, project files, and directories to search for policies; by default the
  /// current directory. The dshc.yaml files beneath it, or above it or one of these, are judged in any case.
  std::vector<std::string> paths{};
  /// These limit the comparison of policies, but not that of outputs.
  Choices choices{};
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
  /// Whether a search of a directory finds other tools' files too.
  bool agents = false;
};

/// What the gate has found about a policy, an output or a project file.
struct Judgement {
  std::string path;
  /// Whether the base has nothing to compare it with.
  bool is_new = false;
  /// Why it could not be compared. The observer has been told the details.
  std::optional<std::string> failure{};
  Comparison comparison{};
  /// The policies that `comparison.difference` points into; null if none were compared.
  std::shared_ptr<const Loaded> before{};
  std::shared_ptr<const Loaded> after{};

  /// Whether `comparison.difference` is the result of comparing `before` with `after`.
  [[nodiscard]] bool is_compared() const { return after && !failure; }
  [[nodiscard]] Status status() const {
    return failure ? Status::kCannotAnswer : is_new || comparison.fails() ? Status::kNo : Status::kYes;
  }
};

struct GateResult {
  /// The worst of the judgements'.
  Status status = Status::kCannotAnswer;
  /// The object name of what the work tree was compared with.
  std::string base{};
  /// One for each file that was named or has changed, and for each that fails.
  std::vector<Judgement> judgements{};
  /// How many were looked at.
  std::size_t policies = 0;
  std::size_t outputs = 0;
  /// Every file that was looked at, with or without a judgement: project files, policies, other tools' files,
  /// the files that those use, and outputs.
  std::vector<std::string> inputs{};

  /// The old and the new policies of the judgements.
  [[nodiscard]] std::vector<const Policy*> compared_policies() const;
};

/// Compares the work tree with the last commit that HEAD shares with the base, so that later changes to the
/// base are not held against it.
GateResult gate(const Context& context, const GateRequest& request);

}  // namespace dshc::driver
