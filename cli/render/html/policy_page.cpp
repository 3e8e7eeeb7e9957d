#include "cli/render/html/policy_page.hpp"

#include "cli/render/html/access_map.hpp"
#include "cli/render/html/page.hpp"
#include "cli/render/html/tool_calls.hpp"
#include "cli/render/html/verdict_table.hpp"
#include "cli/render/overview.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

constexpr std::string_view kPolicyBody =
#include "embedded/cli/render/html/policy_page.html.inc"
    ;
constexpr std::string_view kPolicyStyle =
#include "embedded/cli/render/html/policy_page.css.inc"
    ;
constexpr std::string_view kAnswersScript =
#include "embedded/cli/render/html/answers.js.inc"
    ;
constexpr std::string_view kMapScript =
#include "embedded/cli/render/html/access_map.js.inc"
    ;
constexpr std::string_view kTableScript =
#include "embedded/cli/render/html/verdict_table.js.inc"
    ;
constexpr std::string_view kPolicyScript =
#include "embedded/cli/render/html/policy_page.js.inc"
    ;

class PolicyData {
 public:
  using Ref = PageData::Ref;

  explicit PolicyData(const driver::Review& review)
      : review_(review), policy_(*review.checked.policy), data_({&policy_}), excerpts_(data_) {}

  std::string json() {
    std::vector<Ref> modes;
    for (std::size_t index = 0; index < policy_.modes.size(); ++index) modes.push_back(mode(index));
    return data_.json(data_.object({{"file", policy_.source().name()},
                                    {"tool", policy_.imported ? policy_.imported->tool : ""},
                                    {"caveats", data_.list(review_.caveats)},
                                    {"findings", excerpts_.of_findings(policy_, review_.checked.findings)},
                                    {"firstMode", policy_.modes[review_.first_mode].name},
                                    {"firstSystem", name_of(review_.first_system)},
                                    {"modes", data_.list(modes)},
                                    {"calls", tool_calls(policy_, data_, excerpts_)}}));
  }

 private:
  Ref mode(std::size_t index) {
    std::vector<Ref> escalations;
    for (const Escalation& escalation : policy_.escalations) {
      if (escalation.from == index)
        escalations.push_back(chip(policy_.modes[escalation.to].name, escalation.span));
    }
    const bool is_never_approved = std::ranges::any_of(
        policy_.with_ceilings(), [](const Policy* each) { return each->approval_never.has_value(); });
    const Mode& mode = policy_.modes[index];
    return data_.object(
        {{"name", mode.name},
         {"unconfined", mode.unconfined},
         {"escalations", data_.list(escalations)},
         {"isNeverApproved", is_never_approved},
         {"systems", data_.list(review_.modes[index].systems,
                                [&](const driver::ModeOnSystem& each) { return mode_on_system(each); })},
         {"verdicts",
          mode.unconfined ? std::nullopt : std::optional(verdict_table(review_, index, data_, excerpts_))}});
  }

  Ref mode_on_system(const driver::ModeOnSystem& on_system) {
    const EffectivePolicy& effective = on_system.effective;
    const Ref axes = data_.list(on_system.summaries, [&](const auto& each) {
      return data_.object({{"axis", name_of(each.first)},
                           {"allowed", chips(each.second.allowed)},
                           {"denied", chips(each.second.denied)}});
    });
    const Ref credentials = data_.list(credential_uses(effective), [&](const CredentialUse& use) {
      return chip(use.text, use.item->mention);
    });
    std::vector<Ref> variables;
    for (const Setenv& setenv : policy_.setenvs) {
      if (effective.in_scope(setenv.scope)) variables.push_back(chip(setenv.variable, setenv.span));
    }
    return data_.object({{"name", name_of(effective.os())},
                         {"axes", axes},
                         {"credentials", credentials},
                         {"exposed", chips(on_system.secrets.exposed)},
                         {"unprotected", chips(on_system.secrets.unprotected)},
                         {"variablesSet", data_.list(variables)},
                         {"concessions", concessions(effective)},
                         {"map", access_map(on_system, data_, excerpts_)}});
  }

  /// A chip is a name on the page that opens its source when it is clicked; see answers.js.
  Ref chip(std::string_view name, const Span& span) {
    return data_.object({{"name", name}, {"source", excerpts_.of(span)}});
  }

  Ref chips(const std::vector<Listed>& all) {
    return data_.list(all, [&](const Listed& listed) {
      return data_.object(
          {{"name", listed.name},
           {"exceptions", listed.exceptions},
           {"source", excerpts_.of(listed.mention)},
           {"member", listed.origin != listed.mention ? excerpts_.of(listed.origin) : std::nullopt}});
    });
  }

  /// The statements that need a `because`: an unconfined mode, and each `expose` and `accept`. The user's own
  /// come first.
  Ref concessions(const EffectivePolicy& effective) {
    std::multimap<bool, Ref> by_standard;
    const auto add = [&](std::string_view kind, const std::string& what, std::string_view reason,
                         const Span& span) {
      by_standard.emplace(span.standard(),
                          data_.object({{"kind", kind}, {"what", chip(what, span)}, {"reason", reason}}));
    };
    const Mode& mode = effective.mode();
    if (mode.unconfined) add("unconfined", mode.name, policy_.reasons.at(mode.span), mode.span);
    for (const Rule& expose : policy_.exposes) {
      const std::vector<std::string> items = mentions_of(effective, expose.items);
      if (effective.in_scope(expose.scope) && !items.empty())
        add("exposed", join(items, ", "), policy_.reasons.at(expose.span), expose.span);
    }
    for (const Acceptance& acceptance : policy_.acceptances) {
      if (effective.in_scope(acceptance.rule.scope))
        add("accepted", accepted_by(acceptance, effective), acceptance.reason, acceptance.rule.span);
    }
    for (const driver::ProjectAcceptance& entry : review_.checked.accepted) {
      add("accepted", sformat("{}{}{}", name_of(entry.code), entry.rule.empty() ? "" : " for ", entry.rule),
          entry.reason, entry.span);
    }
    return data_.list(by_standard, [](const auto& each) { return each.second; });
  }

  static std::string accepted_by(const Acceptance& acceptance, const EffectivePolicy& effective) {
    const std::vector<std::string> targets = names_of(acceptance.targets);
    return sformat(
        "{}{}{}", name_of(acceptance.code), targets.empty() ? "" : " on " + join(targets, ", "),
        acceptance.unlimited ? "" : " for " + join(mentions_of(effective, acceptance.rule.items), ", "));
  }

  const driver::Review& review_;
  const Policy& policy_;
  PageData data_;
  Excerpts excerpts_;
};

/// The text of `show`, for the mode and the system that the page starts with.
std::string plain_overview(const driver::Review& review) {
  const driver::ModeOnSystem& first = *review.modes[review.first_mode].on(review.first_system);
  return "With JavaScript, this page also shows findings, sources, other modes and systems, and the targets' "
         "gaps.\n\n" +
         render_overview(first.effective, first.paths, {.full = false, .width = kWidestScreen}, Style());
}

}  // namespace

std::string policy_page(const driver::Review& review) {
  return html_of({.title = review.checked.policy->source().name() + " · sandbox policy",
                  .body = kPolicyBody,
                  .style = kPolicyStyle,
                  .scripts = {kAnswersScript, kMapScript, kTableScript, kPolicyScript},
                  .data = PolicyData(review).json(),
                  .fallback = plain_overview(review)});
}

}  // namespace dshc::cli
