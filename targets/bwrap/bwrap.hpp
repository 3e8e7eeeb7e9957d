#pragma once

#include "targets/target.hpp"

namespace dshc::bwrap {

/// One option with its operands.
using Option = std::vector<std::string>;
using Options = std::vector<Option>;

/// Where Launch::helper appears.
inline constexpr const char* kHelperPath = "/proc/.dshc";

/// What a launcher needs beside what the policy allows. Either may be empty.
struct Launch {
  /// Made, empty, if it would not exist.
  std::string directory{};
  /// A program to bind at kHelperPath, if /proc is not readable.
  std::string helper{};
};

/// The holes that a launcher closes inside bwrap.
struct Closed {
  /// Landlock decides exec, devices, pipes and ports.
  bool by_landlock = false;
  bool socket_files = false;
  bool abstract_sockets = false;
  /// The network is private, whatever the rules allow.
  bool by_proxy = false;
};

/// A network namespace is all or nothing.
bool shares_network(const EffectivePolicy& effective);
/// Namespaces and capabilities.
Options isolation(bool private_network);
/// The mounts that give each of the view's nodes its rights, in the order bwrap needs them.
Options plan_mounts(const FileView& view, const Launch& launch = {});
/// The devices that can be opened under those mounts.
Set usable_devices(const EffectivePolicy& effective, const Options& mounts);

/// All but `environment`. Without a view, those that need no machine.
void add_gaps(const EffectivePolicy& effective, const FileView* view, const Closed& closed, Gaps& gaps);
/// For `--args`.
std::string as_args(const Options& options);
/// Why bwrap will be slow to start with these, if it will.
std::optional<std::string> slow_start(const Options& options);
/// Throws Refusal if bwrap would not take them all.
void require_few_arguments(const Policy& policy, const Options& options);

std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::bwrap
