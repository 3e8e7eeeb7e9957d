#include "driver/analysis/show.hpp"

#include "compiler/checks/check.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

std::optional<Overview> show(const Context& context, const ShowRequest& request) {
  Loaded loaded =
      PolicyLoader(context.host).load_any(request.path, request.from, {.values = request.choices.values});
  if (!resolved_or_reported(context, loaded)) return std::nullopt;
  const Policy& policy = *loaded.policy;
  const Choices& choices = request.choices;
  require_declared(choices.values, {&policy});
  check_values(policy, choices.values);
  // What exceeds a ceiling is never granted, so an outline that showed it would be false.
  check_ceilings(policy, {choices.values}, loaded.errors);
  if (!resolved_or_reported(context, loaded)) return std::nullopt;

  if (policy.imported && !policy.imported->doubts.empty()) {
    const Doubt& doubt = policy.imported->doubts.front();
    if (doubt.leaves_nothing && !policy.imported->chooses_sandbox) {
      context.observer.findings(policy, {doubt.as_error()});
      return std::nullopt;
    }
    context.observer.notice(
        sformat("this is the most that the file may allow; {}: {}", doubt.span.place(), doubt.what));
  }

  if (policy.imported &&
      std::ranges::count(policy.imported->findings, kAboutPrompts, &Diagnostic::topic) != 0)
    context.observer.notice(
        "this is what a command can do once it runs; `dshc check` judges the rules on which may");

  // The default is Linux rather than the host's system, so that the output is the same on every machine.
  const Os os = chosen_system(policy, choices, Os::kLinux);
  const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, os, choices.values),
                                  chosen_mode(policy, choices));
  try {
    std::vector<OutlineNode> paths =
        effective.mode().unconfined ? std::vector<OutlineNode>{} : outline(effective);
    return Overview{std::move(loaded.policy), effective, std::move(paths)};
  } catch (const OutOfBudget& exhausted) {
    context.observer.findings(policy, {analysis_limit(policy, exhausted)});
    return std::nullopt;
  }
}

}  // namespace dshc::driver
