#include "driver/analysis/explain.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/quotation.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

std::unique_ptr<Explainer> Explainer::open(const Context& context, const ExplainRequest& request) {
  Loaded loaded = PolicyLoader(context.host)
                      .load_any(request.path, request.from,
                                {.with_machine = !request.choices.os, .values = request.choices.values});
  if (!resolved_or_reported(context, loaded)) return nullptr;
  return std::make_unique<Explainer>(context, std::move(loaded.policy), request.choices);
}

Explainer::Explainer(const Context& context, std::unique_ptr<const Policy> policy, const Choices& choices)
    : context_(context),
      policy_(std::move(policy)),
      mode_(chosen_mode(*policy_, choices)),
      textual_os_(choices.os),
      given_(choices.values),
      files_(context.files()) {
  const Os host_os = context.host.os();
  // Another tool's file, such as a Seatbelt profile, may be for another system without the user saying so.
  if (policy_->imported && !policy_->holds_on(host_os))
    textual_os_ = chosen_system(*policy_, choices, host_os);
  require_declared(given_, {policy_.get()});
  require_holds_on(*policy_, os());
  if (os() == host_os) {
    const MachineValues values = values_here(*policy_, given_, files_, context.host.process());
    machine_values_ = values.all;
    given_ = values.given;
  }
  // A file that names a home directory by its path is asked about that home.
  if (policy_->imported && policy_->imported->home && textual_os_)
    given_.emplace("HOME", *policy_->imported->home);
  check_values(*policy_, given_);
}

std::optional<Explanation> Explainer::ask(Axis axis, std::string_view subject, bool with_other_modes) {
  try {
    Explanation explanation{ask_in_mode(policy_->for_axis(axis), mode_, axis, subject)};
    require_certain(explanation.answer, axis, subject);
    if (!with_other_modes || explanation.answer.decision.allowed) return explanation;
    for (std::size_t mode = 0; mode < policy_->modes.size(); ++mode) {
      if (mode != mode_ && ask_in_mode(*policy_, mode, axis, subject).decision.allowed)
        explanation.other_modes.push_back(policy_->modes[mode].name);
    }
    return explanation;
  } catch (const OutOfBudget& exhausted) {
    context_.observer.findings(*policy_, {analysis_limit(*policy_, exhausted)});
    return std::nullopt;
  }
}

void Explainer::require_certain(const Answer& answer, Axis axis, std::string_view subject) {
  const Policy& upper = policy_->for_axis(axis);
  const Policy& lower = upper.lower_bound();
  if (!answer.decision.allowed || &lower == &upper ||
      ask_in_mode(lower, mode_, axis, subject).decision.allowed)
    return;
  const auto& citations = answer.decision.citations;
  const Doubt& doubt = policy_->imported.value().doubt_about(
      axis, citations.empty() ? Span{} : citations.front().term->item->mention);
  throw BadItem(redacted(*policy_, sformat("{}: cannot tell, since {}", locate(doubt.span), doubt.what)),
                "ask the tool itself, or remove that from a copy of the file", Code::kUnsupportedSetting);
}

Answer Explainer::ask_in_mode(const Policy& policy, std::size_t mode, Axis axis, std::string_view subject) {
  // A textual answer leaves parameters symbolic, as `check` does. An absolute path of this machine's own
  // system is an exception: it may lie in the user's home, where a deny covers it, and with a symbolic HOME
  // the answer could wrongly be "allowed".
  const bool with_machine =
      domain_of(axis) == Domain::kPath && machine_values_ && (!textual_os_ || has_root(os(), subject));
  std::unique_ptr<Authorizer>& authorizer = authorizers_[{&policy, mode, with_machine}];
  if (!authorizer) {
    const bool on_files = with_machine && !textual_os_;
    authorizer =
        std::make_unique<Authorizer>(policy, os(), with_machine ? *machine_values_ : given_, mode,
                                     on_files ? &files_ : nullptr, on_files ? start_directory() : "");
  }
  return authorizer->ask(axis, subject);
}

/// Where relative subjects start: the current directory, or "" for the workspace if the user has named a
/// workspace that the current directory is not in.
std::string Explainer::start_directory() const {
  const Host& host = context_.host;
  const std::string& directory = host.process().directory;
  const auto workspace = given_.find("WORKSPACE");
  const bool is_outside =
      workspace != given_.end() && !is_within(comparable_path(host, directory),
                                              comparable_path(host, host_path(host.os(), workspace->second)));
  return is_outside ? "" : files_.from_host(directory).value_or("");
}

}  // namespace dshc::driver
