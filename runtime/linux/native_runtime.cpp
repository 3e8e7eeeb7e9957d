// The Runtime of Linux. Each mechanism has a file of its own; this one only gathers them.
#include "runtime/launch/native_runtime.hpp"

#include <sys/stat.h>

#include <random>

#include "grammar/support/text.hpp"
#include "runtime/linux/availability.hpp"
#include "runtime/linux/backends.hpp"
#include "runtime/linux/log_file.hpp"
#include "runtime/linux/sandbox_init.hpp"
#include "runtime/linux/scratch_directory.hpp"
#include "runtime/linux/snapshot.hpp"
#include "runtime/linux/terminal.hpp"
#include "runtime/verify/probe.hpp"
#include "runtime/verify/real_decoys.hpp"

namespace dshc::runtime {
namespace {

class LinuxRuntime final : public Runtime {
 public:
  Backends backends() override { return linux_backends(); }

  Availability availability(TargetId target) override {
    if (target == TargetId::kLandlock) return landlock_availability();
    if (target == TargetId::kBwrap) return bwrap_availability();
    throw InternalError(sformat("there is no way to try target `{}` on Linux", name_of(target)));
  }

  std::unique_ptr<Sandbox> unconfined(const Streams& streams) override { return start_unconfined(streams); }

  [[nodiscard]] std::optional<int> directory_stream() const override {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      struct stat status {};
      if (fstat(stream, &status) == 0 && S_ISDIR(status.st_mode)) return stream;
    }
    return std::nullopt;
  }

  std::unique_ptr<TemporaryDirectory> temporary_directory(const std::string& parent) override {
    return std::make_unique<ScratchDirectory>(parent);
  }

  TerminalReply ask_at_terminal(const std::string& prompt, unsigned timeout) override {
    return read_line_at_terminal(prompt, timeout);
  }

  std::unique_ptr<LogFile> open_log(const std::string& path) override { return open_log_file(path); }

  std::unique_ptr<Snapshot> snapshot(std::vector<std::string> roots, ProgressObserver& observer) override {
    return take_snapshot(std::move(roots), observer);
  }

  std::unique_ptr<Decoys> decoys() override { return std::make_unique<RealDecoys>(); }

  std::string random_id() override {
    std::random_device random;
    return sformat("{:08x}{:08x}", random(), random());
  }
};

}  // namespace

std::unique_ptr<Runtime> native_runtime() { return std::make_unique<LinuxRuntime>(); }

std::optional<int> run_internal_command(const std::vector<std::string>& arguments) {
  if (arguments.size() == 4 && arguments[0] == kSandboxInitCommand)
    run_sandbox_init(std::stoi(arguments[1]), std::stoi(arguments[2]), std::stoi(arguments[3]));
  if (!arguments.empty() && arguments[0] == kProbeCommand)
    return run_probe({arguments.begin() + 1, arguments.end()});
  return std::nullopt;
}

}  // namespace dshc::runtime
