#include "targets/lowering.hpp"

#include <utility>

#include "compiler/checks/check.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/json_findings.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/proxied.hpp"

namespace dshc {

Lowered lower(const Target& target, const Request& request, Diagnostics& findings) {
  const EffectivePolicy& effective = request.effective;
  return lower(target.id, effective, findings, [&](Gaps& gaps) {
    // With a view, the work depends on how many files there are, which is not for dshc to limit.
    std::optional<WorkBudget> budget;
    if (request.view == nullptr) budget.emplace();
    require_system(effective, target);
    if (effective.mode().unconfined) {
      const bool by_default = effective.mode_index() == effective.policy().default_mode;
      throw Refusal(
          {Code::kUnconfinedMode, by_default ? effective.policy().default_mode_span : effective.mode().span,
           sformat("mode `{}` is unconfined, so there is nothing to enforce", effective.mode().name),
           "choose a confined mode with `--mode`"});
    }
    add_credential_gaps(effective, gaps);
    // If no rule needs the proxy, the artifact should not mention it.
    if (!request.proxy_port || !has_proxied_hosts(effective))
      return target.lower({effective, request.view, request.format, request.abi, {}, request.portable}, gaps);
    add_external_proxy_gaps(effective, *request.proxy_port, gaps);
    return target.lower({through_proxy(effective, *request.proxy_port), request.view, request.format,
                         request.abi, request.proxy_port, request.portable},
                        gaps);
  });
}

Lowered lower(TargetId target, const EffectivePolicy& effective, Diagnostics& findings,
              const std::function<std::string(Gaps&)>& steps) {
  Lowered lowered;
  Gaps gaps(effective, target);
  try {
    lowered.artifact = steps(gaps);
    lowered.complete = true;
  } catch (const Refusal& refusal) {
    findings.push_back(refusal.error);
  } catch (const OutOfBudget& exhausted) {
    findings.push_back(analysis_limit(effective.policy(), exhausted));
  }
  lowered.gaps = gaps.all();
  lowered.merged = gaps.merged();
  for (const Gap& gap : lowered.merged) {
    if (gap.accepted) continue;
    findings.push_back({gap.code, gap.span, gap.message,
                        sformat("accept {} on {} because \"...\"", name_of(gap.code), name_of(target)),
                        info_of(gap.code).severity, gap.witness});
  }
  return lowered;
}

std::map<Span, std::vector<const Gap*>> gaps_by_rule(const Lowered& lowered) {
  std::map<Span, std::vector<const Gap*>> gaps;
  for (const Gap& gap : lowered.gaps) {
    for (const Rule* rule : gap.rules) gaps[rule->span].push_back(&gap);
  }
  return gaps;
}

std::vector<Json> json_verdicts(const EffectivePolicy& effective, const Lowered& lowered) {
  if (!lowered.complete) return {};
  auto gaps = gaps_by_rule(lowered);
  std::vector<Json> verdicts;
  Span previous;
  for (const Rule& rule : effective.policy().rules) {
    if (!effective.in_scope(rule.scope) || std::exchange(previous, rule.span) == rule.span) continue;
    std::set<Code> codes;
    for (const Gap* gap : gaps[rule.span]) codes.insert(gap->code);
    Verdict worst = Verdict::kExact;
    std::vector<std::string> names;
    for (const Code code : codes) {
      worst = std::max(worst, info_of(code).verdict);
      names.emplace_back(name_of(code));
    }
    verdicts.push_back(Json::object({{"file", rule.span.source->name()},
                                     {"line", rule.span.position().line},
                                     {"verdict", name_of(worst)},
                                     {"gaps", names}}));
  }
  return verdicts;
}

std::vector<Json> json_gaps(const Policy& policy, const Lowered& lowered) {
  std::vector<Json> gaps;
  gaps.reserve(lowered.merged.size());
  for (const Gap& gap : lowered.merged) {
    gaps.push_back(Json::object({{"code", name_of(gap.code)},
                                 {"verdict", name_of(gap.verdict())},
                                 {"accepted", gap.accepted},
                                 {"witness", gap.witness},
                                 {"message", gap.message}}));
    std::vector<Json> related;
    for (const Related& part : parts_of(policy, gap))
      related.push_back(json_place(part.span).set("message", part.message));
    if (!related.empty()) gaps.back().set("related", std::move(related));
  }
  return gaps;
}

std::vector<Related> parts_of(const Policy& policy, const Gap& merged) {
  if (merged.parts.size() == 1) return {};
  std::vector<Related> parts = merged.parts;
  for (Related& part : parts) part.message = redacted(policy, part.message);
  return parts;
}

}  // namespace dshc
