#include "driver/gate/artifacts.hpp"

#include "compiler/reporting/quotation.hpp"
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

std::string bytes_at(const Side& side, const std::string& path) {
  return side.host().read(path, ReadRule::kRegularFile).bytes;
}

std::optional<std::string> artifact_of(const Context& context, const OutputVersion& version) {
  Compiled compiled;
  PolicyCompiler(context, version.policy, process_for(context.host, *version.listed.project))
      .compile(version.listed.output.request, compiled);
  return compiled.artifact;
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

bool differs_from_base(const Side& base, const Side& work_tree, const std::string& path) {
  return work_tree.has(path) &&
         (!base.has(path) || !holds_checked_out(work_tree.host(), path, bytes_at(base, path)));
}

std::optional<std::string> objection_to_bytes(const Context& context, const OutputVersion& before,
                                              const OutputVersion& after) {
  const Output& output = after.listed.output;
  const std::optional<std::string> artifact = artifact_of(context, after);
  if (!artifact || !holds_checked_out(context.host, output.path, *artifact))
    return sformat("{}: the file has changed, and is not what `dshc build` makes", locate(output.span));
  const std::string& old_path = before.listed.output.path;
  if (!before.side.has(old_path) || artifact_of(context, before) == bytes_at(before.side, old_path))
    return std::nullopt;
  return sformat("{}: the file has changed, and at the base it was stale or made by another version of dshc",
                 locate(output.span));
}

}  // namespace dshc::driver
