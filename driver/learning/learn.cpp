#include "driver/learning/learn.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/files/machine.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/policy/credentials.hpp"
#include "driver/launch/protection.hpp"
#include "driver/policies/default_policy.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

std::vector<std::string> doubts_about(const Rehearsal& rehearsal, const std::vector<LearnedRule>& rules,
                                      Os os) {
  std::vector<std::string> doubts;
  if (!rehearsal.why_files_stay_closed.empty())
    doubts.emplace_back(
        "each access beyond the policy was refused, so the command may not have got to all that it needs");
  if (!rehearsal.has_seen_files)
    doubts.emplace_back("files cannot be watched here, so only those that its error messages name were seen");
  if (!rehearsal.has_namespaces) {
    doubts.emplace_back(os == Os::kMacos ? "connections are seen only if the policy names a host already"
                                         : "connections cannot be seen without namespaces");
  }
  if (std::ranges::any_of(rules,
                          [](const LearnedRule& rule) { return rule.statement.starts_with("allow socket"); }))
    doubts.emplace_back("a Unix socket was refused");
  if (rehearsal.attempts.has_overflowed()) doubts.emplace_back("it tried more files than could be recorded");
  if (rehearsal.connections.size() >= kMostConnectionNotes)
    doubts.emplace_back("it tried more hosts than could be recorded");
  return doubts;
}

std::vector<std::string> unopened_in(const Rehearsal& rehearsal, const Policy& policy, const Bans& bans) {
  std::vector<std::string> endpoints;
  for (const SeenConnection& connection : rehearsal.connections) {
    if (connection.outcome != SeenConnection::Outcome::kRefused || connection.endpoint.ends_with(":*"))
      continue;
    if (!connection.is_beyond_policy ||
        !bans.all(Axis::kConnect).contains(endpoint_subject(connection.endpoint)))
      add_once(endpoints, scrubbed(policy, connection.endpoint));
  }
  return endpoints;
}

void write_policy(const Context& context, const Input& input, std::string bytes) {
  if (context.host.read(input.name, ReadRule::kRegularFile).bytes != input.bytes) {
    throw Failure(sformat("`{}` has changed while the command ran, and is left as it is", input.name),
                  "learn again");
  }
  context.host.stage(input.name, std::move(bytes))->commit();
}

/// If this throws, `findings` has those that are the cause.
void learn_under(const Context& context, const LearnRequest& request, const Input& input, LearnResult& result,
                 Diagnostics& findings) {
  const Policy& policy = *result.before.policy;
  chosen_confined_mode(policy, request.choices, "learn");
  Preparation preparation(context, policy, request.choices);
  const EffectivePolicy effective = preparation.in_mode(preparation.mode());
  require_values(effective);
  // The view has to show these directories, and none is made on the strength of an unchecked policy.
  if (has_directories_to_create(effective, context.files())) {
    preparation.require_passing_checks(request.run.sandbox, nullptr, findings);
    create_directories(context, effective);
  }
  const FileSystem files = context.files();
  const FileView view = view_of(as_run_enforces(effective, files), files, {NameFilter::kBroker});
  preparation.require_passing_checks(request.run.sandbox, &view, findings);
  preparation.take_keys(preparation.mode(), request.run.command);

  const KnownModules modules = known_modules(context, preparation);
  const Bans bans(effective, files, modules);
  const Rehearsal rehearsal = rehearse(context, preparation, view, bans, request.run, findings);
  Revision revision(context, preparation, bans, input, request.run.command.front());
  result.leftovers =
      propose(preparation, rehearsal, bans, request.uses_modules ? &modules : nullptr, revision);
  result.ending = rehearsal.ending;
  result.status = rehearsal.ending.status == 0 ? Status::kYes : Status::kNo;
  result.unopened = unopened_in(rehearsal, policy, bans);
  result.doubts = doubts_about(rehearsal, revision.rules(), effective.os());
  result.rules = revision.rules();

  const PolicyEdit edit = revision.edit();
  result.unified_diff = edit.unified_diff();
  result.after = revision.take_policy();
  if (result.rules.empty()) return;
  result.difference = diff(policy, *result.after.policy, {request.choices.values});
  if (!request.writes || result.status != Status::kYes) return;
  write_policy(context, input, edit.bytes());
  result.is_written = true;
}

}  // namespace

LearnResult learn(const Context& context, const LearnRequest& request) {
  if (context.runtime == nullptr)
    throw Failure("`learn` works on Linux and macOS only",
                  "use `dshc explain` to see why an access is denied");
  if (request.run.command.empty())
    throw Failure("no command to learn from", "write `dshc learn [POLICY] -- COMMAND...`");
  const Input input = context.host.read(request.policy ? *request.policy : default_policy_to_run(context),
                                        ReadRule::kAnyStream);
  if (request.writes && input.identity.empty())
    throw Failure("`--write` needs a policy that is a file", "name the file, or leave `--write` out");
  if (request.writes && !context.host.permits(input.name, Permission::kWrite))
    throw Failure(sformat("`{}` may not be written, so the command was not run", input.name),
                  "change its permissions, or leave `--write` out");

  LearnResult result{.before = PolicyLoader(context.host).load(input)};
  const Policy& policy = *result.before.policy;
  Diagnostics findings = result.before.errors;
  try {
    if (!findings.empty()) throw Failure(kPolicyHasErrors);
    learn_under(context, request, input, result, findings);
    return result;
  } catch (const OutOfBudget&) {
    throw Failure("a question about the rules has run out of budget, so nothing is learned",
                  "simplify the policy's patterns");
  } catch (const Failure&) {
    std::erase_if(findings,
                  [&](const Diagnostic& finding) { return finding.severity < request.choices.fatal(); });
    context.observer.findings(policy, findings);
    throw;
  }
}

}  // namespace dshc::driver
