#include <csignal>

#include "cli/arguments/command_line.hpp"
#include "cli/arguments/options.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/host/progress.hpp"
#include "grammar/support/text.hpp"

#ifdef DSHC_RUNTIME
#include "runtime/linux/sandbox_init.hpp"
#include "runtime/platform/linux/system_calls.hpp"
#include "runtime/verify/probe.hpp"
#endif

namespace dshc::cli {
namespace {

int run_and_report(int argc, char** argv) {
  // A closed pipe or a file-size limit is then a failed write, with a message and no temporary file left. A
  // command that is run would inherit that.
  const auto ignore_write_signals = [] {
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  };
  try {
#ifdef DSHC_RUNTIME
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first == runtime::kSandboxInitCommand && argc == 5)
      runtime::run_sandbox_init(std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]));
    if (first == runtime::kProbeCommand) return runtime::run_probe({argv + 2, argv + argc});
    runtime::reserve_standard_streams();
#endif
    if (!is_run(argc, argv)) ignore_write_signals();
    Progress::show_by(show_status);
    return run_command_line(argc, argv);
  } catch (const Failure& failure) {
    ignore_write_signals();
    print_failure(failure);
  } catch (const std::bad_alloc&) {
    print_failure(Failure("out of memory", "replace lists of files with their directory or a pattern"));
  } catch (const std::exception& error) {
    print_failure(Failure(sformat("internal error: {}", std::string_view(error.what())),
                          "this is a fault in dshc; please report it with the policy"));
  }
  return is_run(argc, argv) ? kNotRun : kCannotAnswer;
}

}  // namespace
}  // namespace dshc::cli

int main(int argc, char** argv) {
  try {
    return dshc::cli::run_and_report(argc, argv);
  } catch (...) {
    // Not even the failure could be reported.
    return dshc::cli::is_run(argc, argv) ? dshc::cli::kNotRun : dshc::cli::kCannotAnswer;
  }
}
