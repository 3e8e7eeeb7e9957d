#include "runtime/events/audit.hpp"

#include <chrono>

#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/digest.hpp"
#include "grammar/support/text.hpp"

namespace dshc::runtime {
namespace {

/// The time in UTC, as RFC 3339 writes it, to the millisecond.
std::string time_now() {
  namespace chrono = std::chrono;
  const auto now = chrono::floor<chrono::milliseconds>(chrono::system_clock::now());
  const auto midnight = chrono::floor<chrono::days>(now);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss<chrono::milliseconds> time(now - midnight);
  return sformat("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), time.hours().count(),
                 time.minutes().count(), time.seconds().count(), time.subseconds().count());
}

}  // namespace

std::string policy_digest(const Policy& policy) {
  std::vector<std::string> texts;
  for (const Policy* each : policy.with_ceilings()) {
    for (const auto& file : each->files) texts.push_back(file->text());
  }
  return "sha256:" + digest(join(texts, std::string_view("\0", 1)));
}

Failure unwritable_log(const std::string& path, std::string_view cause) {
  return Failure(sformat("cannot write the audit log `{}`: {}", path, cause),
                 "name a file of your own, outside what the policy can write");
}

Audit::Audit(const EffectivePolicy& effective, const Environment& caller, std::string path,
             std::unique_ptr<LogFile> file, std::string run_id)
    : policy_(effective.policy()),
      path_(std::move(path)),
      file_(std::move(file)),
      run_id_(std::move(run_id)) {
  // A shorter value, such as "1" or "true", would be removed from ordinary words throughout the log.
  constexpr std::size_t kShortestSecret = 8;
  for (const auto& [name, value] : caller) {
    if (!name.empty() && value.size() >= kShortestSecret &&
        effective.secrets(Domain::kVariable).all().contains(name_subject(name)))
      secret_values_.push_back(value);
  }
}

Json Audit::event(std::string_view name) const {
  return Json::object({{"format", "dshc.audit/1"}, {"time", time_now()}, {"run", run_id_}, {"event", name}});
}

std::string Audit::clean(const std::string& text) const { return scrubbed(policy_, text, secret_values_); }

Json Audit::clean(const std::vector<std::string>& words) const {
  std::vector<std::string> cleaned;
  cleaned.reserve(words.size());
  for (const std::string& word : words) cleaned.push_back(clean(word));
  return cleaned;
}

void Audit::append(const Json& event, bool durable) const {
  try {
    file_->append(event.line(), durable);
  } catch (const SystemError& error) {
    throw unwritable_log(path_, error.message());
  }
}

void Audit::escalation(const EscalationEvent& asked) const {
  Json json = event("escalation")
                  .set("from", asked.from)
                  .set("to", clean(asked.to))
                  .set("reason", clean(asked.reason));
  json.set("command", clean(asked.command))
      .set("digest", policy_digest(policy_))
      .set("approved", asked.approved);
  if (!asked.approved) json.set("refusal", clean(asked.refusal));
  append(json, true);
}

void Audit::start(const std::string& mode, std::optional<TargetId> target,
                  const std::vector<std::string>& command, const std::vector<std::string>& watched) const {
  Json json = event("start").set("mode", mode).set("target", target ? name_of(*target) : "none");
  json.set("policy", clean(policy_.source().name())).set("digest", policy_digest(policy_));
  append(json.set("command", clean(command)).set("watched", clean(watched)), true);
}

void Audit::connect(const Connection& connection) const {
  Json json = event("connect").set("endpoint", clean(connection.endpoint)).set("allowed", connection.allowed);
  append(json.set("direction", connection.incoming ? "in" : "out").set("addresses", connection.addresses));
}

void Audit::write(const FileChange& change) const {
  append(event("write").set("path", clean(change.path)).set("change", change.kind));
}

void Audit::denial(Axis axis, const std::string& path, const std::string& rule) const {
  append(event("denial").set("axis", name_of(axis)).set("path", clean(path)).set("rule", rule));
}

void Audit::exit(int status) const { append(event("exit").set("status", static_cast<std::size_t>(status))); }

}  // namespace dshc::runtime
