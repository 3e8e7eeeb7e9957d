// Connects the driver to the real machine and the console, and turns what is thrown into an exit status.
#include "cli/arguments/command_line.hpp"
#include "cli/exit_status.hpp"
#include "cli/render/console_observer.hpp"
#include "cli/render/diagnostics.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/native_runtime.hpp"
#include "runtime/platform/native_host.hpp"
#include "runtime/platform/process.hpp"

namespace dshc::cli {
namespace {

int run_on_this_machine(const std::vector<std::string>& arguments) {
  if (const auto status = runtime::run_internal_command(arguments)) return *status;
  platform::reserve_standard_streams();
  // Not for `run` and `learn`, whose command would inherit the ignored signals.
  if (!starts_a_program(arguments)) platform::survive_failed_writes();

  const auto host = platform::native_host();
  const auto runtime = runtime::native_runtime();
  const auto network = runtime::native_network();
  ConsoleObserver observer(*host);
  return run_command_line({*host, runtime.get(), *network, observer}, arguments);
}

/// Says what the exception that is being handled was about.
void report_current_exception() {
  platform::survive_failed_writes();
  try {
    throw;
  } catch (const Failure& failure) {
    print_failure(failure);
  } catch (const std::bad_alloc&) {
    print_failure(Failure("out of memory", "replace lists of files with their directory or a pattern"));
  } catch (const std::exception& error) {
    print_failure(Failure(sformat("internal error: {}", std::string_view(error.what())),
                          "this is a fault in dshc; please report it with the policy"));
  }
}

}  // namespace
}  // namespace dshc::cli

int main(int argc, char** argv) {
  using namespace dshc::cli;
  std::vector<std::string> arguments;
  try {
    try {
      arguments = dshc::platform::arguments(argc, argv);
      return run_on_this_machine(arguments);
    } catch (...) {
      report_current_exception();
    }
  } catch (...) {
    // Not even the failure could be reported, but the exit status still says that there was one.
  }
  return is_run(arguments) ? kNotRun : kCannotAnswer;
}
