#include "cli/render/console_observer.hpp"

#include "cli/render/diagnostics.hpp"
#include "compiler/semantics/decision.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

std::string reason_for(const Policy& policy, const runtime::ExplainedDenial& denial) {
  using Cause = runtime::ExplainedDenial::Cause;
  if (denial.cause == Cause::kUnknown) return "refused, but the rule responsible cannot be found";
  if (denial.cause == Cause::kProtected) return "protected by dshc itself, or through a link";
  const std::string cause =
      denial.cause == Cause::kNoRuleAllows
          ? "no rule allows it"
          : sformat("{} {}: {}", denial.cause == Cause::kDeniedByRule ? "denied by" : "excepted at",
                    printable(denial.rule.place()), quote({&policy}, denial.rule));
  return cause + (denial.modes.empty() ? "; no mode would allow it"
                                       : "; modes that would allow it: " + join(denial.modes, ", "));
}

}  // namespace

void ConsoleObserver::show_status(const std::string& line) {
  if (!platform::is_terminal(Stream::kErr)) return;
  // The old line is overwritten with spaces, since not every terminal knows the code for erasing a line.
  print("\r" + std::string(status_length_, ' ') + "\r" + line, Stream::kErr);
  status_length_ = line.size();
}

void ConsoleObserver::progress(std::string_view activity, std::size_t directories) {
  show_status(sformat("dshc: {}: {} directories", activity, directories));
}

void ConsoleObserver::progress_ended() { show_status(""); }

void ConsoleObserver::findings(const Policy& policy, const Diagnostics& findings) {
  Diagnostics sorted = findings;
  sort_diagnostics(policy, sorted);
  std::string text;
  for (const Diagnostic& finding : sorted) text += render_text(policy, finding, style_);
  print(text, Stream::kErr);
}

void ConsoleObserver::notice(const std::string& message) {
  print("dshc: " + printable(message) + "\n", Stream::kErr);
}

void ConsoleObserver::failure(const Failure& failure) { print_failure(failure); }

void ConsoleObserver::proxy_listening(unsigned port) { print(sformat("http://127.0.0.1:{}\n", port)); }

void ConsoleObserver::connection_refused(const Mode& mode, const std::string& endpoint) {
  print(connection_marker(mode, endpoint) + "\n", Stream::kErr);
}

bool ConsoleObserver::command_errors(std::string_view bytes) { return platform::write_errors(bytes); }

void ConsoleObserver::command_denied(const Policy& policy, const Mode& mode,
                                     const runtime::DenialReport& report) {
  std::vector<std::string> lines;
  // Two items on one line of the policy give the same text, which is shown once.
  for (const runtime::ExplainedDenial& denial : report.denials)
    add_once(lines, sformat("  {} {}: {}\n", name_of(denial.axis), printable(denial.path),
                            reason_for(policy, denial)));
  print((report.at_line_start ? "" : "\n") + denial_marker(mode) + "\n" + join(lines, ""), Stream::kErr);
}

}  // namespace dshc::cli
