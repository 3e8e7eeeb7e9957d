#include "driver/gate/artifacts.hpp"

#include "compiler/reporting/quotation.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// The settings other than `mode` and `params`, by their keys, with defaults filled in.
std::map<std::string, std::string> settings_of(const ArtifactRequest& request) {
  const Target& target = target_of(request.target);
  return {{"format", chosen_format(request.format, target.formats)},
          {"os", name_of(target.system(request.choices.os))},
          {"root", request.root.value_or("none")},
          {"abi", std::to_string(request.abi.value_or(kLatestLandlockAbi))},
          {"proxy-port", request.proxy_port ? std::to_string(*request.proxy_port) : "none"}};
}

/// Whether the file holds `text`, perhaps with the CRLF that git's settings can give it in a work tree.
bool holds(const Side& side, const std::string& path, const std::string& text) {
  const std::string bytes = side.host().read(path, ReadRule::kRegularFile).bytes;
  return bytes == text || bytes == replaced(text, "\n", "\r\n");
}

Compiled compile_version(const Context& context, const OutputVersion& version) {
  Compiled compiled;
  PolicyCompiler(context, version.policy, process_for(context.host, *version.listed.project))
      .compile(version.listed.output.request, compiled);
  return compiled;
}

/// What the artifact allows on `axis`, by its rules in either layout or by its gaps.
Set reach_of(const OutputVersion& version, const Compiled& compiled, Axis axis) {
  const Choices& choices = version.listed.output.request.choices;
  const Os os = target_of(version.listed.output.request.target).system(choices.os);
  std::vector<Set> reach;
  for (const auto& bound : bind_policy(version.policy, only(os), choices.values))
    reach.push_back(EffectivePolicy(bound, chosen_mode(version.policy, choices)).allowed(axis));
  for (const Gap& gap : compiled.wider_gaps) {
    if (gap.axis == axis) reach.push_back(gap.subjects);
  }
  return Set::of(reach);
}

}  // namespace

std::vector<std::string> changed_settings(const Output& before, const Output& after) {
  const auto change = [&](const std::string& key, const std::string& old, const std::string& now) {
    return sformat("{}: `{}` has changed from {} to {}, which may enforce less", locate(after.span), key, old,
                   now);
  };
  if (before.request.target != after.request.target)
    return {change("target", name_of(before.request.target), name_of(after.request.target))};
  std::vector<std::string> objections;
  const std::map<std::string, std::string> old = settings_of(before.request);
  for (const auto& [key, value] : settings_of(after.request)) {
    if (value != old.at(key)) objections.push_back(change(key, old.at(key), value));
  }
  return objections;
}

bool is_rewritten(const Side& base, const Output& before, const Side& work_tree, const Output& after) {
  if (!work_tree.has(after.path)) return false;
  return !base.has(before.path) ||
         !holds(work_tree, after.path, base.host().read(before.path, ReadRule::kRegularFile).bytes);
}

std::vector<std::string> objections_to_artifact(const Context& context, const OutputVersion& before,
                                                const OutputVersion& after, bool check_bytes) {
  const auto is_wider = [](const Acceptance& each) { return info_of(each.code).verdict == Verdict::kWider; };
  if (!check_bytes && std::ranges::none_of(after.policy.acceptances, is_wider)) return {};
  const Compiled old = compile_version(context, before);
  const Compiled now = compile_version(context, after);
  std::vector<std::string> objections;
  for (const Gap& gap : now.wider_gaps) {
    if (!gap.accepted || is_subset(gap.subjects, reach_of(before, old, gap.axis))) continue;
    add_once(objections,
             sformat("{}: the artifact cannot hold this, so the accepted gap `{}` opens more than before",
                     locate(gap.span), name_of(gap.code)));
  }
  if (!check_bytes) return objections;

  const Output& output = after.listed.output;
  const std::string& old_path = before.listed.output.path;
  if (!now.artifact || !holds(after.side, output.path, *now.artifact)) {
    objections.push_back(
        sformat("{}: the file has changed, and is not what `dshc build` makes", locate(output.span)));
  } else if (before.side.has(old_path) && !(old.artifact && holds(before.side, old_path, *old.artifact))) {
    objections.push_back(
        sformat("{}: the file has changed, and at the base it was stale or made by another version of dshc",
                locate(output.span)));
  }
  return objections;
}

}  // namespace dshc::driver
