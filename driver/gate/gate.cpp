#include "driver/gate/gate.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/import/import.hpp"
#include "compiler/reporting/quotation.hpp"
#include "compiler/sets/path.hpp"
#include "driver/analysis/diff.hpp"
#include "driver/gate/artifacts.hpp"
#include "driver/gate/revision_host.hpp"
#include "driver/policies/discovery.hpp"
#include "grammar/support/text.hpp"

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
        new_(host_),
        links_{base_host_, host_, git_.top(), {}} {}

  GateResult run() {
    choose_files();
    for (const std::string& path : projects_)
      judge(path, [&](Judgement& /*judgement*/) { return add_project(path); });
    const std::set<std::string> modules = used_files_of_policies();
    for (const auto& policy : policies_) {
      judge(policy.first,
            [&](Judgement& judgement) { return judge_policy(judgement, policy.second, modules); });
    }
    for (const auto& listed : new_.outputs())
      judge(listed.first, [&](Judgement& judgement) { return judge_output(judgement, listed.second); });
    for (const auto& listed : old_.outputs())
      judge(listed.first,
            [&](Judgement& judgement) { return judge_dropped_output(judgement, listed.second); });

    result_.outputs = new_.outputs().size();
    if (policies_.empty() && result_.judgements.empty())
      throw Failure("there is no policy to compare, here or at the base",
                    "name one; policies are files named *.dsh");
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

  [[nodiscard]] bool is_project(const std::string& path) const {
    if (name_of(path) == kProjectFile) return true;
    return (path.ends_with(".yaml") || path.ends_with(".yml")) && !request_.from &&
           !import::detect(host_.read(path, ReadRule::kRegularFile));
  }

  void add_projects_above(const std::string& directory) {
    for (const Side* side : {&old_, &new_}) {
      for (const std::string& path : projects_above(side->host(), eventual_path(host_, directory)))
        projects_.insert(from_current_directory(host_, path));
    }
  }

  void choose_files() {
    const Os os = host_.os();
    std::vector<std::string> searched;
    for (const std::string& path : request_.paths.empty() ? std::vector<std::string>{"."} : request_.paths) {
      const bool is_directory = host_.status(path, LastLink::kFollow).kind == FileKind::kDirectory;
      const std::string directory = is_directory ? path : path_from(os, directory_of(os, path), ".");
      if (!is_within(eventual_path(host_, directory), git_.top()))
        throw Failure(sformat("`{}` is outside the repository", path), "name a file that git knows");
      add_projects_above(directory);
      if (is_directory) {
        searched.push_back(eventual_path(host_, path));
      } else if (is_project(path)) {
        projects_.insert(path);
      } else {
        policies_[normalized(os, path)] = true;
      }
    }
    const std::string current = eventual_path(host_, ".");
    add_projects_above(current);

    std::vector<std::string> files = base_host_.files();
    for (const std::string& file :
         git_.records({"ls-files", "-z", "--cached", "--others", "--exclude-standard"}))
      files.push_back(*committable_.insert(path_from(os, git_.top(), file)).first);
    for (const std::string& file : files) {
      const bool is_searched = std::ranges::any_of(
          searched, [&](const std::string& directory) { return is_within(file, directory); });
      if (name_of(file) == kProjectFile && (is_searched || is_within(file, current)))
        projects_.insert(relative_path(os, current, file));
      if (is_searched && has_policy_extension(name_of(file)))
        policies_.emplace(relative_path(os, current, file), false);
    }
    std::set<std::string> with_submodules = committable_;
    for (const std::string& file : git_.records({"ls-files", "-z", "--recurse-submodules"}))
      with_submodules.insert(path_from(os, git_.top(), file));
    std::ranges::copy_if(with_submodules, std::back_inserter(links_.links), [&](const std::string& file) {
      return host_.status(file, LastLink::kKeep).kind == FileKind::kLink;
    });
  }

  bool add_project(const std::string& path) {
    Diagnostics old_errors;
    Diagnostics new_errors;
    const Project* before = old_.add_project(path, old_errors);
    const Project* after = new_.add_project(path, new_errors);
    for (const auto& [side, project] : {std::pair(&old_, before), std::pair(&new_, after)}) {
      for (const ProjectPolicy& entry : project != nullptr ? project->policies : std::vector<ProjectPolicy>{})
        policies_.emplace(side->name_of_file(entry.source), false);
    }
    if (before != nullptr && after != nullptr && before->source->text() == after->source->text())
      return false;
    if (!new_errors.empty()) report_mistakes(context_, *after, new_errors);
    if (!new_errors.empty()) throw Reported("it has mistakes");
    if (!old_errors.empty() && after != nullptr) throw Reported("it has mistakes at the base");
    return false;
  }

  /// The real paths of the files that a policy of the work tree uses, or has as a ceiling.
  std::set<std::string> used_files_of_policies() {
    std::set<std::string> used;
    for (const auto& [path, is_named] : policies_) {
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

  bool judge_policy(Judgement& judgement, bool is_named, const std::set<std::string>& modules) {
    const std::string& path = judgement.path;
    if (!is_named && !new_.has(path)) return false;
    const std::shared_ptr<const Loaded> after = new_.policy(path, request_.from);
    // A module is judged as a part of the policies that use it. One that is whole can be run as well, once it
    // exists.
    if (!is_named && modules.contains(after->policy->identity) && (!old_.has(path) || is_incomplete(*after)))
      return false;
    ++result_.policies;
    judgement.is_new = !old_.has(path);
    if (judgement.is_new) return true;
    judgement.before = old_.policy(path, request_.from);
    judgement.after = after;

    const bool is_compared = is_named || !is_same_text(*judgement.before, *after);
    if (!is_compared && !after->errors.empty()) return false;
    require_resolved(judgement);
    const Policy& old = *judgement.before->policy;
    const DiffOptions options =
        diff_options(context_, old, *after->policy, is_named ? request_.choices : Choices{});
    if (is_compared) judgement.comparison = compare_policies(old, *after->policy, options);
    std::ranges::move(objections_to_links(old, *after->policy, options, links_),
                      std::back_inserter(judgement.comparison.objections));
    return is_compared;
  }

  /// The output of the base that was at the same path; or, if the path was free, one that was made in the
  /// same way.
  [[nodiscard]] const ListedOutput* predecessor(const std::string& path, const ListedOutput& listed) const {
    const auto same_path = old_.outputs().find(path);
    if (same_path != old_.outputs().end()) return &same_path->second;
    if (old_.has(path)) return nullptr;
    for (const auto& [other_path, other] : old_.outputs()) {
      if (other.source == listed.source && other.output.request.key() == listed.output.request.key())
        return &other;
    }
    return nullptr;
  }

  bool judge_output(Judgement& judgement, const ListedOutput& now) {
    const ListedOutput* old = predecessor(judgement.path, now);
    judgement.is_new = old == nullptr;
    if (old == nullptr) return true;
    std::vector<std::string>& objections = judgement.comparison.objections;
    objections = changed_settings(old->output, now.output);
    if (!objections.empty()) return true;

    const Choices& old_choices = old->output.request.choices;
    const Choices& choices = now.output.request.choices;
    const bool is_chosen_anew =
        old->source != now.source || old_choices.mode != choices.mode || old_choices.values != choices.values;
    const bool is_rewritten =
        committable_.contains(eventual_name(judgement.path)) && differs_from_base(old_, new_, judgement.path);
    if (!is_chosen_anew && !is_rewritten && choices.values.empty()) return false;
    const Judgement policies{.path = judgement.path,
                             .before = old_.policy(old->source, std::nullopt),
                             .after = new_.policy(now.source, std::nullopt)};
    // The comparison of the policy itself covers each mode, but not the places that values give to
    // parameters.
    const bool is_compared =
        is_chosen_anew || (!choices.values.empty() && !is_same_text(*policies.before, *policies.after));
    if (!is_compared && !is_rewritten) return false;
    require_resolved(policies);
    const Policy& before = *policies.before->policy;
    const Policy& after = *policies.after->policy;
    if (is_compared) {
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
    if (is_rewritten) {
      if (auto objection = objection_to_bytes(context_, {old_, *old, before}, {new_, now, after}))
        judgement.comparison.objections.push_back(std::move(*objection));
    }
    return is_chosen_anew;
  }

  bool judge_dropped_output(Judgement& judgement, const ListedOutput& old) const {
    if (!new_.outputs().contains(judgement.path) && committable_.contains(eventual_name(judgement.path)) &&
        new_.has(judgement.path)) {
      judgement.comparison.objections = {
          sformat("{}: this is no longer an output, so nothing holds the file to a policy; delete it too",
                  locate(old.output.span))};
    }
    return false;
  }

  /// The absolute form of a Side::name_of_file().
  [[nodiscard]] std::string eventual_name(const std::string& path) const {
    return normalized(host_.os(), path_from(host_.os(), eventual_path(host_, "."), path));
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
  /// The real paths of the files that git tracks, or would add.
  std::set<std::string> committable_;
  std::set<std::string> projects_;
  /// With whether each was named in the request.
  std::map<std::string, bool> policies_;
};

}  // namespace

GateResult gate(const Context& context, const GateRequest& request) { return Gate(context, request).run(); }

}  // namespace dshc::driver
