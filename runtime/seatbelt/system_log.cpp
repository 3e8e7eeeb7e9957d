#include "runtime/seatbelt/system_log.hpp"

#include "grammar/documents/document.hpp"
#include "grammar/support/text.hpp"

namespace dshc::runtime {
namespace {

/// Whether this is an access that the system's libraries try in every program, and that may fail without
/// harm.
bool is_routine(const Denial& denial) {
  constexpr std::array kServices{"diagnosticd", "analyticsd", "cfprefsd"};
  constexpr std::array kFiles{"/.CFUserTextEncoding", "/.GlobalPreferences", "/dev/dtracehelper"};
  const auto is_named = [&](const char* part) { return denial.path.find(part) != std::string::npos; };
  return denial.axis == Axis::kService ? std::ranges::any_of(kServices, is_named)
                                       : std::ranges::any_of(kFiles, is_named);
}

/// Reads a message such as "Sandbox: cat(12) deny(1) file-read-data /a/b", without its tag. Nothing if no
/// axis of a policy governs the operation. Metadata is left out too: programs probe for many files that they
/// do not need.
std::optional<Denial> denial_in(std::string_view message) {
  constexpr std::array<std::pair<std::string_view, Axis>, 7> kOperations{
      {{"file-read-data", Axis::kRead},
       {"file-map-executable", Axis::kRead},
       {"file-write", Axis::kWrite},
       {"network-bind", Axis::kWrite},
       {"process-exec", Axis::kExec},
       {"network-outbound", Axis::kSocket},
       {"mach-lookup", Axis::kService}}};
  const std::size_t verdict = message.find(" deny(");
  const std::size_t operation = message.find(' ', verdict + 1);
  const std::size_t object = message.find(' ', operation + 1);
  if (verdict == std::string_view::npos || operation == std::string_view::npos ||
      object == std::string_view::npos)
    return std::nullopt;
  for (const auto& [start, axis] : kOperations) {
    const Denial denial{axis, std::string(message.substr(object + 1))};
    if (message.substr(operation + 1).starts_with(start) &&
        denial.path.starts_with('/') == (axis != Axis::kService))
      return denial;
  }
  return std::nullopt;
}

/// `lines` has an object of JSON for each entry of the log, and may have other text.
std::vector<Denial> denials_in(const std::string& lines, const std::string& tag) {
  std::vector<Denial> denials;
  std::set<std::string> seen;
  for (const std::string& line : split(lines, '\n')) {
    if (!line.starts_with('{')) continue;
    const Source source("the system's log", line);
    const std::string message = read_json(source)["eventMessage"].text;
    // The kernel puts the rule's message on a line of its own.
    if (!message.ends_with(tag)) continue;
    const auto denial = denial_in(std::string_view(message).substr(0, message.rfind('\n')));
    if (denial && !is_routine(*denial) && seen.insert(name_of(denial->axis) + denial->path).second)
      denials.push_back(*denial);
  }
  return denials;
}

}  // namespace

std::vector<Denial> SystemLog::denials() const {
  constexpr unsigned kMostSeconds = 60;
  // `log stream` would miss the denials of a command that ends before the stream has started.
  const auto minutes =
      std::chrono::ceil<std::chrono::minutes>(std::chrono::system_clock::now() - start_).count() + 1;
  const Command command{.arguments = {program_, "show", "--last", sformat("{}m", minutes), "--style",
                                      "ndjson", "--predicate", sformat("eventMessage ENDSWITH \"{}\"", tag_)},
                        .directory = "/",
                        .timeout = kMostSeconds};
  std::string errors;
  const auto keep_errors = [&](std::string_view bytes) {
    errors += bytes;
    return true;
  };
  try {
    const auto sandbox = runtime_.unconfined({.input = "", .capture_output = true, .errors = keep_errors});
    const int status = sandbox->run(command).status;
    if (status == 0) return denials_in(sandbox->output(), tag_);
    throw Failure(errors.empty() ? sformat("status {}", status) : errors.substr(0, errors.find('\n')));
  } catch (const Error& error) {
    throw Failure("the denials cannot be read from the system's log: " + abbreviated(error.message()));
  }
}

}  // namespace dshc::runtime
