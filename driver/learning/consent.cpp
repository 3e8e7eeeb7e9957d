// A note is a line: the outcome's letter, `+` if the connection is beyond the policy or else `=`, and the
// endpoint.
#include "driver/learning/consent.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/policy/credentials.hpp"
#include "driver/launch/approval.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

using Outcome = SeenConnection::Outcome;

constexpr unsigned kSecondsToConsent = 120;
constexpr const char* kWideReadsWarning =
    "the command can read more than its policy allows, and can send that to any host that it reaches";

/// One spelling for all the ways in which a client can write an endpoint.
std::string usual_spelling(const std::string& endpoint) {
  if (endpoint.ends_with(":*")) return endpoint;
  const std::string subject = endpoint_subject(endpoint);
  const std::string spelled = spell_endpoint(subject);
  return loopback(Protocol::kTcp).contains(subject) ? "localhost" + spelled.substr(spelled.rfind(':'))
                                                    : spelled;
}

std::string question_about(const runtime::Connection& connection) {
  return (connection.incoming ? "Let a client in at " : "Let it connect to ") +
         usual_spelling(connection.endpoint);
}

}  // namespace

Consents::Consents(const Context& context, const EffectivePolicy& effective, const Bans& bans,
                   const std::string& directory, bool assumes_yes)
    : context_(context),
      effective_(effective),
      filter_(effective),
      bans_(bans),
      assumes_yes_(assumes_yes),
      path_(child_of(directory, "connections")) {
  try {
    file_ = context.runtime->open_log(path_);
  } catch (const SystemError& error) {
    throw Failure(sformat("cannot write `{}`: {}", path_, error.message()),
                  "set TMPDIR to another directory");
  }
}

runtime::ConsentCheck Consents::check(bool reads_widely) {
  return [this, reads_widely](const runtime::Connection& connection, const runtime::Pause& pause) {
    return lets_pass(connection, pause, reads_widely);
  };
}

runtime::ConnectionRecorder Consents::recorder() {
  return [this](const runtime::Connection& connection) {
    try {
      return record(connection);
    } catch (const Error&) {
      return false;
    }
  };
}

bool Consents::lets_pass(const runtime::Connection& connection, const runtime::Pause& pause,
                         bool reads_widely) {
  const std::string subject = endpoint_subject(connection.endpoint);
  // An incoming connection gets this far only if the policy's own `listen` rules allow it.
  const bool is_allowed = connection.incoming || effective_.allowed(Axis::kConnect).contains(subject);
  if (is_allowed && !reads_widely) return true;
  if (!is_allowed && bans_.all(Axis::kConnect).contains(subject)) return false;
  const std::string question = question_about(connection);
  if (!answers_.contains(question)) {
    if (answers_.size() == kMostConnectionNotes) return false;
    const Answer answer = ask(question, pause, reads_widely);
    answers_[question] = answer;
  }
  return answers_.at(question) == Answer::kYes;
}

Consents::Answer Consents::ask(const std::string& question, const runtime::Pause& pause, bool reads_widely) {
  if (assumes_yes_) {
    if (answers_.empty())
      context_.observer.notice(sformat("warning: `--yes` opens each host that is not ruled out{}{}",
                                       reads_widely ? "; " : "", reads_widely ? kWideReadsWarning : ""));
    return Answer::kYes;
  }
  if (!can_ask_) return Answer::kNone;
  const std::string prompt = sformat("\r\n{}dshc: {}, for this run? Type yes or no: ",
                                     reads_widely ? sformat("dshc: warning: {}.\r\n", kWideReadsWarning) : "",
                                     scrubbed(effective_.policy(), question));
  // The command shares the terminal, and would write over the question or take the answer.
  pause(true);
  const runtime::TerminalReply reply = context_.runtime->ask_at_terminal(prompt, kSecondsToConsent);
  pause(false);
  can_ask_ = reply.line.has_value();
  if (!reply.line) return Answer::kNone;
  return is_yes(*reply.line) ? Answer::kYes : Answer::kNo;
}

bool Consents::record(const runtime::Connection& connection) {
  if (connection.incoming) return true;
  const std::string endpoint = usual_spelling(connection.endpoint);
  const auto answered = answers_.find(question_about(connection));
  const Answer answer = answered != answers_.end() ? answered->second : Answer::kNone;
  const std::string subject = endpoint.ends_with(":*") ? "" : endpoint_subject(connection.endpoint);
  const bool is_allowed = !subject.empty() && effective_.allowed(Axis::kConnect).contains(subject);
  if (!connection.allowed) {
    note(answer == Answer::kNo ? Outcome::kDeclined : Outcome::kRefused, endpoint, !is_allowed);
    return false;
  }

  // The consent was to the name alone. A private address needs a rule of its own, and any address may be
  // banned.
  const std::string name = is_named(subject) ? subject : "";
  bool is_opened = true;
  bool is_admitted = is_allowed;
  std::vector<std::string> further;
  for (const std::string& spelled : connection.addresses) {
    const std::string address = endpoint_subject(spelled);
    if (filter_.admits(name, address)) {
      is_admitted = true;
      continue;
    }
    // The proxy's own filter has applied the ceilings, by the name.
    const bool is_banned = std::ranges::any_of(bans_.on(Axis::kConnect), [&](const Ban& ban) {
      return ban.kind != Ban::Kind::kCeiling &&
             (ban.subjects.contains(address) || ban.subjects.contains(nat64_destination(address)));
    });
    is_opened &= answer == Answer::kYes && !is_banned;
    if (is_banned || is_private_address(address)) further.push_back(usual_spelling(spelled));
  }
  const Outcome outcome = is_opened ? Outcome::kOpened : Outcome::kRefused;
  note(outcome, endpoint, !is_admitted);
  for (const std::string& address : further) note(outcome, address, true);
  return is_opened;
}

void Consents::note(Outcome outcome, const std::string& endpoint, bool is_beyond_policy) {
  const std::string line =
      sformat("{}{}{}", static_cast<char>(outcome), is_beyond_policy ? '+' : '=', endpoint);
  if (notes_.size() < kMostConnectionNotes && notes_.insert(line).second) file_->append(line, false);
}

std::vector<SeenConnection> Consents::seen() const {
  std::vector<SeenConnection> all;
  for (const std::string& line : split(context_.host.read(path_, ReadRule::kRegularFile).bytes, '\n')) {
    if (line.size() > 2) all.push_back({static_cast<Outcome>(line[0]), line.substr(2), line[1] == '+'});
  }
  return all;
}

}  // namespace dshc::driver
