#include "driver/launch/status.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/json_findings.hpp"

namespace dshc::driver {
namespace {

Json status_event(std::string_view name) {
  return Json::object({{"format", "dshc.status/1"}, {"event", name}});
}

std::string_view name_of_cause(runtime::Ending::Cause cause) {
  using enum runtime::Ending::Cause;
  if (cause == kTimeLimit) return "time-limit";
  if (cause == kNotExecuted) return "not-executed";
  return cause == kSignal ? "signal" : "exit";
}

}  // namespace

int exit_status_of(const runtime::Ending& ending) {
  return ending.cause == runtime::Ending::Cause::kTimeLimit ? kOutOfTime : ending.status;
}

StatusStream::StatusStream(const Context& context, int descriptor) {
  if (context.runtime == nullptr) throw Failure("`--status-fd` works on Linux and macOS only");
  stream_ = context.runtime->callers_stream(descriptor);
}

void StatusStream::started(const Mode& mode, std::optional<TargetId> target) {
  const Json event =
      status_event("started").set("mode", mode.name).set("target", target ? name_of(*target) : "none");
  try {
    stream_->write(event.line() + "\n");
  } catch (const SystemError& error) {
    throw Failure("cannot write to the descriptor of `--status-fd`: " + error.message(),
                  "keep its other end open until dshc has ended");
  }
  has_started_ = true;
}

void StatusStream::refused(const std::string& message, const std::string& help) const {
  constexpr int kNotRun = 125;
  if (has_started_) return ended({runtime::Ending::Cause::kNotExecuted, kNotRun}, false);
  try_to_send(status_event("refused").set("message", message).set("help", help));
}

void StatusStream::findings(const Policy& policy, const Diagnostics& findings) const {
  for (const Diagnostic& finding : findings) {
    const CodeInfo& info = info_of(finding.code);
    try_to_send(status_event(info.family == Family::kGap ? "gap" : "finding")
                    .set("code", info.name)
                    .set("message", scrubbed(policy, finding.message))
                    .set("diagnostic", json_diagnostic(policy, finding)));
  }
}

void StatusStream::gap(Code code, const std::string& message) const {
  try_to_send(status_event("gap").set("code", name_of(code)).set("message", message));
}

void StatusStream::denial(const Policy& policy, Axis axis, const std::string& subject,
                          const Term* cause) const {
  try_to_send(status_event("denial")
                  .set("axis", name_of(axis))
                  .set("subject", scrubbed(policy, subject))
                  .set("rule", cause != nullptr ? Json(cause->item->mention.place()) : Json()));
}

void StatusStream::ended(const runtime::Ending& ending, bool has_watched_files) const {
  constexpr int kFirstSignalStatus = 128;
  Json event = status_event("ended").set("cause", name_of_cause(ending.cause));
  event.set("status", static_cast<std::size_t>(exit_status_of(ending)));
  if (ending.cause == runtime::Ending::Cause::kSignal)
    event.set("signal", static_cast<std::size_t>(ending.status - kFirstSignalStatus));
  try_to_send(event.set("watched", has_watched_files));
}

void StatusStream::try_to_send(const Json& event) const {
  try {
    stream_->write(event.line() + "\n");
  } catch (const SystemError&) {
    // The harness has stopped listening. A missing last line shows that to anyone who reads the rest.
  }
}

}  // namespace dshc::driver
