// What the common options choose: values, mode, system and format. Bad ones throw Failure.
#pragma once

#include "cli/arguments/options.hpp"
#include "compiler/files/machine.hpp"

#ifdef DSHC_RUNTIME
#include "runtime/linux/launcher.hpp"
#endif

namespace dshc::cli {

/// The `-D` options.
Values given_values(const Options& options);
/// Each must name a parameter of one of the policies.
void require_declared(const Values& values, const std::vector<const Policy*>& policies);

struct MachineValues {
  /// The `-D` options, with relative paths made absolute.
  Values given;
  Values all;
};
ProcessContext current_process();
MachineValues values_here(const Policy& policy, const Values& given, const FileSystem& files,
                          const ProcessContext& here = current_process());

#ifdef DSHC_RUNTIME
/// `--target` and `--abi`, for a launch from here.
runtime::LaunchOptions launch_options(const Options& options);
#endif

/// `--mode`, or the default mode.
std::size_t chosen_mode(const Policy& policy, const Options& options);
std::optional<Os> chosen_os(const Options& options);
/// `--os`; else `preferred`, if the policy holds there; else the first system on which it does.
Os system_for(const Policy& policy, const Options& options, Os preferred);
/// The system that dshc is running on.
Os host_os();
void require_holds_on(const Policy& policy, Os os);
/// `--format`, or the first of `formats`.
std::string chosen_format(const Options& options, const std::vector<std::string>& formats);

}  // namespace dshc::cli
