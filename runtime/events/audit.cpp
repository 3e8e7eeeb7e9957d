#include "runtime/events/audit.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <random>

#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/digest.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::runtime {
namespace {

std::string time_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm parts{};
  gmtime_r(&now.tv_sec, &parts);
  return sformat("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                 parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, now.tv_nsec / 1'000'000);
}

[[noreturn]] void refuse_log(const std::string& path, std::string_view cause) {
  throw Failure(sformat("cannot write the audit log `{}`: {}", path, cause),
                "name a file of your own, outside what the policy can write");
}

}  // namespace

std::string policy_digest(const Policy& policy) {
  std::vector<std::string> texts;
  for (const Policy* each : policy.with_ceilings()) {
    for (const auto& file : each->files) texts.push_back(file->text());
  }
  return "sha256:" + digest(join(texts, std::string_view("\0", 1)));
}

Audit::Audit(const EffectivePolicy& effective, const std::string& path, const Environment& caller)
    : policy_(effective.policy()) {
  // Shorter ones would blot out ordinary words.
  constexpr std::size_t kShortestSecret = 8;
  for (const auto& [name, value] : caller) {
    if (!name.empty() && value.size() >= kShortestSecret &&
        effective.secrets(Domain::kVariable).all().contains(name_subject(name)))
      secret_values_.push_back(value);
  }
  const FileSystem files;
  const auto real = files.resolve(path);
  if (!real) refuse_log(path, std::strerror(ELOOP));
  if (replaceable_link(*real, possibly_writable(effective, files)) != nullptr)
    refuse_log(path, "it is reached through a link that the sandbox can replace");
  path_ = real->path;
  file_ = Descriptor(open(
      path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600));
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) refuse_log(path, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) refuse_log(path, "it is not a regular file");
  if (status.st_uid != geteuid()) refuse_log(path, "it belongs to another user");
  if (status.st_nlink != 1) refuse_log(path, "it has another name, which could not be protected");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat other {};
    if (fstat(stream, &other) == 0 && other.st_dev == status.st_dev && other.st_ino == status.st_ino)
      refuse_log(path, "the command would inherit it as a standard stream");
  }
  char first = '{';
  if (pread(file_.get(), &first, 1, 0) < 0 || (first != '{' && first != '\n'))
    refuse_log(path, "it holds something else");
  if ((status.st_mode & 077U) != 0 && fchmod(file_.get(), 0600) != 0) refuse_log(path, std::strerror(errno));
  std::random_device random;
  run_ = sformat("{:08x}{:08x}", random(), random());
}

Json Audit::event(std::string_view name) const {
  return Json::object({{"format", "dshc.audit/1"}, {"time", time_now()}, {"run", run_}, {"event", name}});
}

Json Audit::clean(const std::vector<std::string>& words) const {
  std::vector<std::string> cleaned;
  cleaned.reserve(words.size());
  for (const std::string& word : words) cleaned.push_back(scrubbed(policy_, word, secret_values_));
  return cleaned;
}

void Audit::append(const Json& event, bool durable) const {
  // One write to a file that is open for appending is never split by another's. There is no lock, since a
  // command that may read the log could hold it. A line that a crash left unfinished is ended first.
  char last = '\n';
  const off_t end = lseek(file_.get(), 0, SEEK_END);
  if (end > 0 && pread(file_.get(), &last, 1, end - 1) != 1) refuse_log(path_, std::strerror(errno));
  const std::string line = (last == '\n' ? "" : "\n") + event.line() + "\n";
  const auto usual = std::signal(SIGXFSZ, SIG_IGN);
  const ssize_t written = ::write(file_.get(), line.data(), line.size());
  const int error = written < 0 ? errno : ENOSPC;
  // Ignoring it again discards one that was blocked.
  for (const auto handler : {SIG_IGN, usual}) static_cast<void>(std::signal(SIGXFSZ, handler));
  if (written == std::ssize(line)) {
    if (durable && fdatasync(file_.get()) != 0) refuse_log(path_, std::strerror(errno));
    return;
  }
  if (written > 0 && lseek(file_.get(), 0, SEEK_END) == end + written) {
    [[maybe_unused]] const int undone = ftruncate(file_.get(), end);
  }
  refuse_log(path_, std::strerror(error));
}

void Audit::escalation(const std::string& from, const std::string& to, const std::string& reason,
                       const std::vector<std::string>& command, const std::string& refusal) const {
  Json json = event("escalation")
                  .set("from", from)
                  .set("to", scrubbed(policy_, to, secret_values_))
                  .set("reason", scrubbed(policy_, reason, secret_values_));
  json.set("command", clean(command)).set("digest", policy_digest(policy_)).set("approved", refusal.empty());
  append(refusal.empty() ? json : json.set("refusal", scrubbed(policy_, refusal, secret_values_)), true);
}

void Audit::start(const std::string& mode, const std::string& target, const std::vector<std::string>& command,
                  const std::vector<std::string>& watched) const {
  Json json = event("start")
                  .set("mode", mode)
                  .set("target", target)
                  .set("policy", scrubbed(policy_, policy_.source().name(), secret_values_));
  append(json.set("digest", policy_digest(policy_))
             .set("command", clean(command))
             .set("watched", clean(watched)),
         true);
}

void Audit::connect(const proxy::Connection& connection) const {
  Json json = event("connect")
                  .set("endpoint", scrubbed(policy_, connection.endpoint, secret_values_))
                  .set("allowed", connection.allowed);
  append(json.set("direction", connection.incoming ? "in" : "out").set("addresses", connection.addresses));
}

void Audit::write(const FileChange& change) const {
  append(
      event("write").set("path", scrubbed(policy_, change.path, secret_values_)).set("change", change.kind));
}

void Audit::denial(Axis axis, const std::string& path, const std::string& rule) const {
  append(event("denial")
             .set("axis", name_of(axis))
             .set("path", scrubbed(policy_, path, secret_values_))
             .set("rule", rule));
}

void Audit::exit(int status) const { append(event("exit").set("status", static_cast<std::size_t>(status))); }

}  // namespace dshc::runtime
