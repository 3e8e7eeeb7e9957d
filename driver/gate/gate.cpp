#include "driver/gate/gate.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/reporting/quotation.hpp"
#include "driver/analysis/diff.hpp"
#include "driver/gate/artifacts.hpp"
#include "driver/gate/selection.hpp"
#include "driver/policies/discovery.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {
namespace {

std::string fork_point(const Context& context, const Git& git, const std::string& base) {
  const auto object = base.starts_with('-') ? std::nullopt : git.line({"rev-parse", "-q", "--verify", base});
  if (!object || !git.line({"rev-parse", "-q", "--verify", *object + "^{tree}"}))
    throw Failure(sformat("git has no revision `{}`", base), "fetch it first");
  if (const auto shared = git.line({"merge-base", *object, "HEAD"})) return *shared;
  context.observer.notice(sformat(
      "no history here joins `{}` to HEAD, so the work tree is compared with that revision itself", base));
  return *object;
}

/// Thrown once the observer has been told why a file cannot be compared.
struct Reported : Error {
  using Error::Error;
};

class Gate {
 public:
  Gate(const Context& context, const GateRequest& request)
      : context_(context),
        host_(context.host),
        request_(request),
        git_(host_),
        result_{.base = fork_point(context, git_, request.base)},
        base_host_(host_, git_, result_.base),
        old_(base_host_),
        new_(host_, [this](const std::string& path) { return is_committable(new_.name_of_file(path)); }),
        links_{base_host_, host_, git_.top(), {}},
        selection_(select_files(host_, git_, base_host_, request)) {
    std::ranges::copy_if(
        selection_.committable, std::back_inserter(links_.links),
        [&](const std::string& file) { return host_.status(file, LastLink::kKeep).kind == FileKind::kLink; });
  }

  GateResult run() {
    for (const std::string& path : selection_.projects)
      judge(path, [&](Judgement& judgement) { return add_project(judgement, path); });
    const std::set<std::string> modules = used_files_of_policies();
    for (const auto& policy : selection_.policies) {
      judge(policy.first,
            [&](Judgement& judgement) { return judge_policy(judgement, policy.second, modules); });
    }
    for (const auto& listed : new_.outputs())
      judge(listed.first, [&](Judgement& judgement) { return judge_output(judgement, listed.second); });
    for (const auto& listed : old_.outputs())
      judge(listed.first,
            [&](Judgement& judgement) { return judge_dropped_output(judgement, listed.second); });

    result_.outputs = new_.outputs().size();
    if (selection_.policies.empty() && result_.judgements.empty())
      throw Failure("there is no policy to compare, here or at the base",
                    "name one; policies are files named *.dsh");
    result_.inputs = inputs();
    result_.status = Status::kYes;
    for (const Judgement& judgement : result_.judgements)
      result_.status = std::min(result_.status, judgement.status());
    return std::move(result_);
  }

 private:
  /// Runs `step`, which returns whether its judgement is worth reporting even if it passes.
  void judge(const std::string& path, const std::function<bool(Judgement&)>& step) {
    Judgement judgement{path};
    try {
      if (!step(judgement) && judgement.status() == Status::kYes) return;
    } catch (const Reported& reported) {
      judgement.failure = reported.message();
    } catch (const Failure& failure) {
      context_.observer.failure(failure);
      judgement.failure = failure.message();
    } catch (const OutOfBudget&) {
      judgement.failure = "a question about its patterns needs more than the budget, so nothing is proved";
    }
    result_.judgements.push_back(std::move(judgement));
  }

  /// See GateResult::inputs.
  [[nodiscard]] std::vector<std::string> inputs() const {
    std::vector<std::string> paths(selection_.projects.begin(), selection_.projects.end());
    for (const auto& [path, is_named] : selection_.policies) paths.push_back(path);
    for (const Side* side : {&old_, &new_}) std::ranges::move(side->files(), std::back_inserter(paths));
    return paths;
  }

  bool add_project(Judgement& judgement, const std::string& path) {
    Diagnostics old_errors;
    Diagnostics new_errors;
    const Project* before = old_.add_project(path, old_errors);
    const Project* after = new_.add_project(path, new_errors);
    for (const auto& [side, project] : {std::pair(&old_, before), std::pair(&new_, after)}) {
      for (const ProjectPolicy& entry : project != nullptr ? project->policies : std::vector<ProjectPolicy>{})
        selection_.policies.emplace(side->name_of_file(entry.source), false);
    }
    if (before != nullptr && after != nullptr && before->source->text() == after->source->text())
      return false;
    if (!new_errors.empty()) {
      report_mistakes(context_, *after, new_errors);
      throw Reported("it has mistakes");
    }
    if (after == nullptr) return false;
    if (!old_errors.empty()) throw Reported("it has mistakes at the base");
    for (const ProjectPolicy& entry : after->policies) {
      if (!new_.has(entry.source))
        throw Failure(sformat("{}: there is no `{}`", locate(entry.span), entry.source), "correct the name");
    }
    judgement.comparison.objections = new_exclusions(before, *after);
    return false;
  }

  /// An objection to each new entry of `exclude`, with which a change could hide its own errors from `check`.
  [[nodiscard]] std::vector<std::string> new_exclusions(const Project* before, const Project& after) const {
    std::set<std::string> known;
    for (const std::string& path : before != nullptr ? before->excluded : std::vector<std::string>{})
      known.insert(old_.name_of_file(path));
    std::vector<std::string> objections;
    for (const std::string& path : after.excluded) {
      if (!known.contains(new_.name_of_file(path)))
        objections.push_back(sformat("{}: `{}` is newly excluded, so `check` passes over it",
                                     printable(after.source->name()), printable(path)));
    }
    return objections;
  }

  /// The real paths of the files that a policy of the work tree uses, or has as a ceiling.
  std::set<std::string> used_files_of_policies() {
    std::set<std::string> used;
    for (const auto& [path, is_named] : selection_.policies) {
      try {
        const std::shared_ptr<const Loaded> loaded = new_.policy(path, request_.from);
        if (!loaded->errors.empty()) continue;
        used.merge(used_files(*loaded->policy));
        for (const Ceiling& ceiling : loaded->policy->ceilings)
          used.insert(ceiling.policy->paths.begin(), ceiling.policy->paths.end());
      } catch (const Failure&) {
        // This is reported when the policy's turn comes.
      }
    }
    return used;
  }

  void require_resolved(const Judgement& judgement) const {
    if (!resolved_or_reported(context_, *judgement.after)) throw Reported("it has errors");
    if (!resolved_or_reported(context_, *judgement.before)) throw Reported("it has errors at the base");
  }

  /// The base's policy of the same name, or else one with the same text that the work tree no longer has.
  std::shared_ptr<const Loaded> earlier_policy(const std::string& path, const Policy& policy) {
    if (old_.has(path)) return old_.policy(path, request_.from);
    for (const auto& [other, is_named] : selection_.policies) {
      if (new_.has(other) || !old_.host().status(other, LastLink::kFollow).is_regular) continue;
      auto loaded = old_.policy(other, request_.from);
      if (loaded->policy->source().text() == policy.source().text()) return loaded;
    }
    return nullptr;
  }

  bool judge_policy(Judgement& judgement, bool is_named, const std::set<std::string>& modules) {
    const std::string& path = judgement.path;
    if (!is_named && !new_.has(path)) {
      // Deleting a policy is harmless, since nothing runs without it. But an agent whose settings are deleted
      // falls back on its defaults.
      if (!has_policy_extension(path) && old_.has(path) && request_.agents &&
          !settings_at(old_.host(), path).empty())
        judgement.comparison.objections = {
            sformat("{}: these settings are gone, and with them what they denied", path)};
      return false;
    }
    const std::shared_ptr<const Loaded> after = new_.policy(path, request_.from);
    // A module is judged as a part of the policies that use it. But one that is a whole policy could be run
    // by itself, so it is compared as well, unless it is new.
    if (!is_named && modules.contains(after->policy->identity) && (!old_.has(path) || is_incomplete(*after)))
      return false;
    ++result_.policies;
    judgement.before = earlier_policy(path, *after->policy);
    judgement.is_new = !judgement.before;
    if (judgement.is_new) return true;
    judgement.after = after;

    const bool is_compared = is_named || !is_same_text(*judgement.before, *after);
    if (!is_compared && !after->errors.empty()) return false;
    require_resolved(judgement);
    const Policy& old = *judgement.before->policy;
    const DiffOptions options =
        diff_options(context_, old, *after->policy, is_named ? request_.choices : Choices{});
    if (options.values.empty() && !options.mode && options.systems == kAllSystems)
      wholly_compared_.insert(path);
    if (is_compared) judgement.comparison = compare_policies(old, *after->policy, options);
    std::ranges::move(objections_to_links(old, *after->policy, options, links_),
                      std::back_inserter(judgement.comparison.objections));
    return is_compared;
  }

  /// The output of the base that was at the same place or under the same name; or, if there was no file, one
  /// that was made in the same way.
  [[nodiscard]] const ListedOutput* earlier_output(const std::string& path,
                                                   const ListedOutput& listed) const {
    for (const std::string& name : {old_.name_of_file(listed.output.path), path}) {
      if (const auto same = old_.outputs().find(name); same != old_.outputs().end()) return &same->second;
      if (old_.has(name)) return nullptr;
    }
    for (const auto& [other_path, other] : old_.outputs()) {
      if (other.source == listed.source && other.output.request.key() == listed.output.request.key())
        return &other;
    }
    return nullptr;
  }

  bool judge_output(Judgement& judgement, const ListedOutput& now) {
    const ListedOutput* old = earlier_output(judgement.path, now);
    judgement.is_new = old == nullptr;
    if (old == nullptr) return true;
    judgement.comparison.objections = changed_settings(old->output, now.output);
    if (!judgement.comparison.objections.empty()) return true;

    const Choices& old_choices = old->output.request.choices;
    const Choices& choices = now.output.request.choices;
    const Judgement policies{.path = judgement.path,
                             .before = old_.policy(old->source, std::nullopt),
                             .after = new_.policy(now.source, std::nullopt)};
    const bool is_chosen_anew =
        old->source != now.source || old_choices.mode != choices.mode || old_choices.values != choices.values;
    const bool has_changed = is_chosen_anew || !is_same_text(*policies.before, *policies.after);
    const bool has_new_bytes =
        is_committable(judgement.path) && is_rewritten(old_, old->output, new_, now.output);
    if (!has_changed && !has_new_bytes) return false;
    require_resolved(policies);

    const Policy& before = *policies.before->policy;
    const Policy& after = *policies.after->policy;
    // The comparison of a whole policy covers its outputs, but not the places that their values give to
    // parameters.
    if (is_chosen_anew || !choices.values.empty() || !wholly_compared_.contains(now.source)) {
      check_values(before, old_choices.values);
      check_values(after, choices.values);
      judgement = policies;
      judgement.comparison = compare_policies(
          before, after,
          {.values = choices.values,
           .systems = only(target_of(now.output.request.target).system(choices.os)),
           .old_values = old_choices.values,
           .modes = std::pair(chosen_mode(before, old_choices), chosen_mode(after, choices))});
    }
    std::ranges::move(
        objections_to_artifact(context_, {old_, *old, before}, {new_, now, after}, has_new_bytes),
        std::back_inserter(judgement.comparison.objections));
    return is_chosen_anew;
  }

  bool judge_dropped_output(Judgement& judgement, const ListedOutput& old) const {
    const std::string path = new_.name_of_file(old.output.path);
    if (!new_.outputs().contains(path) && new_.has(path) && is_committable(path)) {
      judgement.comparison.objections = {
          sformat("{}: this is no longer an output, so nothing holds the file to a policy; delete it too",
                  locate(old.output.span))};
    }
    return false;
  }

  /// `path` is a Side::name_of_file().
  [[nodiscard]] bool is_committable(const std::string& path) const {
    return selection_.committable.contains(
        normalized(host_.os(), path_from(host_.os(), eventual_path(host_, "."), path)));
  }

  const Context& context_;
  const Host& host_;
  const GateRequest& request_;
  Git git_;
  GateResult result_;
  RevisionHost base_host_;
  Side old_;
  Side new_;
  RepositoryLinks links_;
  Selection selection_;
  /// The policies that were compared in every mode and on every system.
  std::set<std::string> wholly_compared_;
};

}  // namespace

std::vector<const Policy*> GateResult::compared_policies() const {
  std::vector<const Policy*> all;
  for (const Judgement& judgement : judgements) {
    for (const auto& loaded : {judgement.before, judgement.after}) {
      if (loaded) all.push_back(loaded->policy.get());
    }
  }
  return all;
}

GateResult gate(const Context& context, const GateRequest& request) { return Gate(context, request).run(); }

}  // namespace dshc::driver
