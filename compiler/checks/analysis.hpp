// The state and helpers that the checks share, and the declaration of every check. Each check is defined in
// the file named after the code that it reports; docs/checks.md describes the codes.
#pragma once

#include "compiler/checks/check.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {

/// One run of the checks. It gives them the effective policies to examine, collects their findings without
/// duplicates, and records which `accept` statements they have used.
class Analysis {
 public:
  /// `effective_policies` must be grouped by bound policy, with each group's modes in the policy's order. New
  /// findings are appended to `findings`, and those already there are not reported again.
  Analysis(std::vector<EffectivePolicy> effective_policies, CheckOptions options, Diagnostics& findings);

  [[nodiscard]] const Policy& policy() const { return effective_policies_.front().policy(); }
  /// Every effective policy, whatever system or mode the user selected. Use this for a finding that must be
  /// true everywhere, such as that a rule has no effect.
  [[nodiscard]] const std::vector<EffectivePolicy>& everywhere() const { return effective_policies_; }
  /// The effective policies of the systems and mode that the user selected. Use this for a finding that one
  /// effective policy is enough to show, such as that a secret is readable.
  [[nodiscard]] const std::vector<std::reference_wrapper<const EffectivePolicy>>& selected() const {
    return selected_;
  }

  /// The union of a rule's items, and that of its exceptions.
  struct Lists {
    Set items;
    Set excepts;
  };
  /// Cached, since checks ask for it at each item of a list that may be long.
  const Lists& lists_of(const Rule& rule, const EffectivePolicy& effective);

  /// See CheckOptions::files.
  [[nodiscard]] const FileSystem* files() const { return options_.files; }

  /// Whether there is a finding of this code inside `span` already.
  [[nodiscard]] bool reported(Code code, const Span& span) const;
  /// Adds a finding with the severity that the catalogue gives its code, unless there is one with the same
  /// code and span. If `where` is given, the message is extended with its mode (if the policy has several)
  /// and its system (unless that is the first one checked).
  void report(Diagnostic finding, const EffectivePolicy* where = nullptr);
  /// Adds a finding unless there is one with the same code and witness. Unlike report(), this lets several
  /// findings share a span, and leaves the severity as given.
  void report_per_witness(Diagnostic finding);
  /// Returns a member of `subjects` that no acceptance of `code` covers, or nullopt if there is none. Marks
  /// the acceptances that cover part of `subjects` as used.
  std::optional<std::string> unaccepted(Code code, const EffectivePolicy& effective, const Set& subjects,
                                        Axis axis);
  /// Whether the policy accepts a warning that is about a statement rather than about an allowed subject.
  /// `subjects` is what the statement covers, if it has items. Marks the acceptances that apply as used.
  bool accepted(Code code, const EffectivePolicy& effective, const Set& subjects = {},
                Axis axis = Axis::kRead);
  /// Whether `acceptance` has applied in a call of unaccepted() or accepted().
  [[nodiscard]] bool was_used(const Acceptance& acceptance) const { return used_.contains(&acceptance); }

  /// Sets the finding's help to the statement `line`, and gives it a fix that appends that statement to the
  /// policy's file. The help shows `comment` after the statement; the fix leaves it out.
  void help_by_adding(Diagnostic& finding, const std::string& line, std::string_view comment = "") const;

 private:
  std::vector<EffectivePolicy> effective_policies_;
  std::vector<std::reference_wrapper<const EffectivePolicy>> selected_;
  CheckOptions options_;
  Diagnostics& findings_;
  /// The spans at which each code has been reported.
  std::map<Code, std::set<Span>> spans_;
  std::set<const Acceptance*> used_;
  std::map<std::pair<const Rule*, const EffectivePolicy*>, Lists> lists_;
};

/// An effective policy for each system, layout and mode, in the order that Analysis requires.
std::vector<EffectivePolicy> effective_policies_of(const Policy& policy, Systems systems,
                                                   const Values& values);
/// check_policy(), for a policy that was translated from another tool's file.
void check_imported(const Policy& policy, const CheckOptions& options, Diagnostics& findings);

/// An allow statement that grants some subjects which a check expects not to be allowed.
struct Violation {
  /// The term that grants the witness.
  const Term* term;
  std::string witness;
  /// The subjects in question that this statement allows and that no earlier violation does.
  Set subjects;
};

/// Finds up to ten statements that allow part of `subjects` on `axis`. Leaves out the subjects for which the
/// policy accepts `code`, and the statements at which `code` has been reported already. Finds none if the
/// effective policy does not confine `axis`.
std::vector<Violation> find_violations(Analysis& analysis, Code code, const EffectivePolicy& effective,
                                       Axis axis, const Set& subjects);

/// The verb that completes "can be ..." in a message about `axis`, such as "read", "written" or "reached".
std::string_view participle(Axis axis);
/// A fix that removes an item, with its comma, from a list. An item without a comma beside it is replaced
/// with `none` instead, so that the statement stays valid.
Fix without_item(const Span& mention);

/// One item as the user wrote it in a statement. If it names a set, it stands for several resolved items.
struct Mention {
  const Rule* rule;
  Span span;
  /// The resolved items that the mention expands to.
  std::vector<const Item*> items;

  /// Whether the rule holds in `effective`, and its axis is confined there.
  [[nodiscard]] bool in_scope(const EffectivePolicy& effective) const;
  /// The subjects that the items cover in `effective`, before the rule's exceptions are subtracted.
  [[nodiscard]] Set covers(const EffectivePolicy& effective) const;
};
/// The mentions in one list of each rule: `list` is `&Rule::items` or `&Rule::excepts`. The rules of the
/// standard library are skipped.
std::vector<Mention> mentions(const std::vector<Rule>& rules, std::vector<Item> Rule::*list);

void check_axis_uncovered(Analysis& analysis);
void check_secret_readable(Analysis& analysis);
void check_secret_passed(Analysis& analysis);
void check_literal_credential(Analysis& analysis);
void check_credential_unreachable(Analysis& analysis);
void check_assertion_failed(Analysis& analysis);
/// Reports `assertion-failed` for an assertion that covers nothing. This must be given every system, because
/// an assertion may cover nothing on one system and something on another.
void check_assertion_empty(Analysis& analysis);
void check_escalation_not_wider(Analysis& analysis);
/// Reports `escalation-not-wider` for an escalation whose target allows nothing more than its source. This
/// must be given every system, because a gain on any one of them is enough.
void check_escalation_adds_nothing(Analysis& analysis);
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

/// Reports `code` at each statement that allows a secret on `axis`, naming the secrets that it allows. The
/// checks `secret-readable` and `secret-passed` share this.
void report_secrets(Analysis& analysis, Code code, const EffectivePolicy& effective, Axis axis,
                    const std::optional<Set>& among = std::nullopt);

}  // namespace dshc
