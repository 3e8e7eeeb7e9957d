// The Runtime of Linux. Each mechanism has a file of its own; this one only gathers them.
#include "runtime/launch/native_runtime.hpp"

#include "grammar/support/text.hpp"
#include "runtime/linux/availability.hpp"
#include "runtime/linux/backends.hpp"
#include "runtime/linux/sandbox_init.hpp"
#include "runtime/posix/posix_runtime.hpp"
#include "runtime/verify/probe.hpp"
#include "runtime/verify/real_decoys.hpp"

namespace dshc::runtime {
namespace {

class LinuxRuntime final : public PosixRuntime {
 public:
  [[nodiscard]] Os os() const override { return Os::kLinux; }
  Backends backends() override { return linux_backends(); }

  Availability availability(TargetId target) override {
    if (target == TargetId::kLinux) return linux_availability();
    if (target == TargetId::kLandlock) return landlock_availability();
    if (target == TargetId::kBwrap) return bwrap_availability();
    throw InternalError(sformat("there is no way to try target `{}` on Linux", name_of(target)));
  }

  std::unique_ptr<Sandbox> unconfined(const Streams& streams) override { return start_unconfined(streams); }

  std::unique_ptr<Decoys> decoys() override { return std::make_unique<RealDecoys>(); }
};

}  // namespace

std::unique_ptr<Runtime> native_runtime() { return std::make_unique<LinuxRuntime>(); }

std::optional<int> run_internal_command(const std::vector<std::string>& arguments) {
  if (arguments.size() == 6 && arguments[0] == kSandboxInitCommand) {
    run_sandbox_init({std::stoi(arguments[1]), std::stoi(arguments[2]), std::stoi(arguments[3]),
                      std::stoi(arguments[4]), std::stoi(arguments[5])});
  }
  if (!arguments.empty() && arguments[0] == kProbeCommand)
    return run_probe({arguments.begin() + 1, arguments.end()});
  return std::nullopt;
}

}  // namespace dshc::runtime
