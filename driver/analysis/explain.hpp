// `dshc explain`: whether one access is allowed, and by which rule.
#pragma once

#include "compiler/queries/authorizer.hpp"
#include "driver/policies/choices.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

struct ExplainRequest {
  /// A policy, or another tool's file.
  std::string path;
  /// Without a system, paths are resolved on this machine. With one, the answer depends on the text alone.
  Choices choices{};
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
};

struct Explanation {
  /// Points into the Explainer.
  Answer answer;
  /// For a denied access, the other modes that would allow it, if those were asked for.
  std::vector<std::string> other_modes{};
};

/// Answers any number of questions about one mode of a policy.
class Explainer {
 public:
  /// Null if the policy does not resolve. The observer has then been told why.
  static std::unique_ptr<Explainer> open(const Context& context, const ExplainRequest& request);

  /// `policy` must have resolved.
  Explainer(const Context& context, std::unique_ptr<const Policy> policy, const Choices& choices);

  [[nodiscard]] const Policy& policy() const { return *policy_; }
  [[nodiscard]] std::size_t mode() const { return mode_; }

  /// `subject` is as a user types it; see Authorizer::ask. Throws BadItem if it is malformed, or if
  /// the answer rests on a setting of another tool's that dshc can only bound. Returns
  /// nothing, after telling the observer, if the question runs out of budget.
  std::optional<Explanation> ask(Axis axis, std::string_view subject, bool with_other_modes);

 private:
  [[nodiscard]] Os os() const { return textual_os_.value_or(context_.host.os()); }
  Answer ask_in_mode(const Policy& policy, std::size_t mode, Axis axis, std::string_view subject);
  void require_certain(const Answer& answer, Axis axis, std::string_view subject);
  [[nodiscard]] std::string start_directory() const;

  const Context& context_;
  std::unique_ptr<const Policy> policy_;
  std::size_t mode_;
  /// Set if answers are for this system and depend on the text alone.
  std::optional<Os> textual_os_;
  Values given_;
  /// This machine's values, if the answers are for its system.
  std::optional<Values> machine_values_;
  FileSystem files_;
  /// By policy, by mode, and by whether the machine's values are used. Each is made on first use.
  std::map<std::tuple<const Policy*, std::size_t, bool>, std::unique_ptr<Authorizer>> authorizers_;
};

}  // namespace dshc::driver
