#include "driver/launch/availability.hpp"

#include "grammar/support/text.hpp"
#include "runtime/launch/runtime.hpp"

namespace dshc::driver {
namespace {

std::string as_text(const runtime::Availability& availability) {
  const auto& [works, details] = availability;
  return !works ? "no: " + details : details.empty() ? "yes" : "yes, " + details;
}

}  // namespace

std::string linux_works_here(const Context& context) {
  if (context.runtime == nullptr || context.runtime->os() != Os::kLinux)
    return "no: this build cannot start it";
  return as_text(context.runtime->availability(TargetId::kLinux));
}

std::string works_here(const Context& context, const Target& target) {
  if (target.is_other_tool) return "if that tool does; `--os` chooses the system";
  if (target.system() != (context.runtime != nullptr ? context.runtime->os() : context.host.os()))
    return sformat("no: it is for {}, but it compiles anywhere", name_of(target.system()));
  if (context.runtime != nullptr) return as_text(context.runtime->availability(target.id));
  if (target.system() == Os::kWindows) return "unknown: `dshc verify --emit-script` writes a test";
  return "unknown: this build cannot try it";
}

}  // namespace dshc::driver
