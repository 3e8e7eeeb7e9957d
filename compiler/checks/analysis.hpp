// What a check is given, and the list of checks.
#pragma once

#include "compiler/checks/check.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {

class Analysis {
 public:
  /// `effective_policies` holds every mode of a bound policy before the next bound policy.
  Analysis(std::vector<EffectivePolicy> effective_policies, CheckOptions options, Diagnostics& findings);

  [[nodiscard]] const Policy& policy() const { return effective_policies_.front().policy(); }
  /// For findings of the form "nowhere does this rule do anything".
  [[nodiscard]] const std::vector<EffectivePolicy>& everywhere() const { return effective_policies_; }
  /// For findings of the form "here this is allowed": the effective policies that the user asked about.
  [[nodiscard]] const std::vector<std::reference_wrapper<const EffectivePolicy>>& selected() const {
    return selected_;
  }

  [[nodiscard]] std::vector<EffectivePolicy> effective_policies() && {
    return std::move(effective_policies_);
  }

  /// See CheckOptions::files.
  [[nodiscard]] const FileSystem* files() const { return options_.files; }

  /// Whether there is a finding of this code inside `span` already.
  [[nodiscard]] bool reported(Code code, const Span& span) const;
  /// Sets the severity. With `where`, the message names the mode and system if the policy has others.
  void report(Diagnostic finding, const EffectivePolicy* where = nullptr);
  /// For findings that share a span and differ in their witness.
  void report_again(Diagnostic finding);
  /// A subject of `subjects` for which the policy has not accepted the warning `code`.
  std::optional<std::string> unaccepted(Code code, const EffectivePolicy& effective, const Set& subjects,
                                        Axis axis);
  /// For a warning about a statement rather than about what is allowed. `subjects` are its own, if it has
  /// any.
  bool accepted(Code code, const EffectivePolicy& effective, const Set& subjects = {},
                Axis axis = Axis::kRead);
  [[nodiscard]] bool was_used(const Acceptance& acceptance) const { return used_.contains(&acceptance); }

  /// Makes `line` the finding's help, to be added to the policy; `comment` follows it as a comment.
  void help_by_adding(Diagnostic& finding, const std::string& line, std::string_view comment = "") const;

 private:
  std::vector<EffectivePolicy> effective_policies_;
  std::vector<std::reference_wrapper<const EffectivePolicy>> selected_;
  CheckOptions options_;
  Diagnostics& findings_;
  std::map<Code, std::set<Span>> spans_;
  std::set<const Acceptance*> used_;
};

/// A statement that allows some of a set.
struct Offender {
  /// The term that grants the witness.
  const Term* term;
  std::string witness;
  /// The part of the set that the statement allows and no earlier offender does.
  Set subjects;
};

/// The statements through which `axis` is allowed on `subjects`: one for each cause, and a few at most.
/// For a warning, what the policy has accepted is left out.
std::vector<Offender> offenders(Analysis& analysis, Code code, const EffectivePolicy& effective, Axis axis,
                                const Set& subjects);

/// "read", "written", "reached": what the program can do on `axis`, after "can be".
std::string_view participle(Axis axis);
/// A fix for an item that should not be there. It goes if it has neighbours, and else becomes `none`.
Fix without_item(const Span& mention);

/// An item of a user's statement as it was written, and what it covers in each effective policy in its scope.
struct Mention {
  const Rule* rule;
  Span span;
  std::vector<const Item*> items;

  [[nodiscard]] bool in_scope(const EffectivePolicy& effective) const;
  [[nodiscard]] Set covers(const EffectivePolicy& effective) const;
};
/// Of `Rule::items` or `Rule::excepts`, outside the standard library.
std::vector<Mention> mentions(const std::vector<Rule>& rules, std::vector<Item> Rule::*list);

void check_axis_uncovered(Analysis& analysis);
void check_secret_readable(Analysis& analysis);
void check_secret_passed(Analysis& analysis);
void check_literal_credential(Analysis& analysis);
void check_assertion_failed(Analysis& analysis);
/// The part of `assertion-failed` that needs every system at once.
void check_assertion_empty(Analysis& analysis);
void check_escalation_not_wider(Analysis& analysis);
/// The part of `escalation-not-wider` that needs every system at once.
void check_escalation_idle(Analysis& analysis);
void check_ceiling_exceeded(Analysis& analysis);
void check_personal_readable(Analysis& analysis);
void check_host_code_writable(Analysis& analysis);
void check_daemon_reachable(Analysis& analysis);
void check_top_level_only(Analysis& analysis);
void check_secret_permissions(Analysis& analysis, const FileView& view);
void check_shadowed_allow(Analysis& analysis);
void check_ineffective_rule(Analysis& analysis);
void check_redundant_rule(Analysis& analysis);
void check_unused_name(Analysis& analysis);
void check_unconfined_default(Analysis& analysis);

/// Shared by `secret-readable` and `secret-passed`.
void report_secrets(Analysis& analysis, Code code, const EffectivePolicy& effective, Axis axis);

}  // namespace dshc
