// The `bwrap` target, which lowers a policy to command-line options for bubblewrap. `dshc run` builds its
// outer layer from the same functions.
#pragma once

#include "targets/target.hpp"

namespace dshc::bwrap {

/// One bwrap option with its operands, such as {"--ro-bind", "/usr", "/usr"}.
using Option = std::vector<std::string>;
using Options = std::vector<Option>;

/// What a mount gives the paths beneath it.
enum class Access { kHidden, kReadOnly, kWritable };
/// The access of each planned mount, by path.
using MountTable = std::map<std::string, Access, std::less<>>;
/// The access of the nearest mount at or above `path`; kHidden if there is none.
Access access_under(const MountTable& mounts, std::string_view path);

/// Whether a writable mount at `path` has to be a `--dev-bind`, so that the devices in it can be opened.
inline bool holds_devices(std::string_view path) {
  return is_within(path, "/dev") && !is_within(path, "/dev/shm");
}

/// The devices that bwrap's `--dev` option creates. Its /dev/pts is a private instance, without the host's
/// terminals.
inline constexpr std::array<std::string_view, 7> kPrivateDevices{
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/pts"};
/// Whether `path` is at or beneath one of those, or one of the links that `--dev` creates.
bool is_in_private_dev(std::string_view path);

/// The path inside the sandbox at which Launch::helper is mounted.
inline constexpr const char* kHelperPath = "/proc/.dshc";

/// What a launcher needs inside the sandbox beyond what the policy allows. Each field may be empty.
struct Launch {
  /// The command's working directory. If the mounts would hide it, an empty directory is created
  /// in its place.
  std::string directory{};
  /// A program to mount at kHelperPath. The launcher sets this when the policy hides /proc, because it then
  /// cannot start that program through /proc/self/fd.
  std::string helper{};
  /// Whether /tmp is a new, empty file system, which shows only those of the host's files that have a node.
  bool private_tmp = false;
  /// The launcher's own files and directories to mount read-only, by their path inside.
  std::map<std::string, std::string> provided{};
  /// Real paths at which to show an empty directory, if the mounts hide what is there.
  std::vector<std::string> stand_ins{};
};

/// The gaps of bwrap that a launcher covers by other means, and that add_gaps therefore does not report.
struct CoveredGaps {
  /// A Landlock layer inside bwrap controls exec, devices, named pipes and ports.
  bool by_landlock = false;
  /// Landlock or seccomp controls connections to Unix socket files.
  bool socket_files = false;
  /// Landlock or seccomp blocks connections to the host's abstract Unix sockets.
  bool abstract_sockets = false;
  /// The sandbox has a private network, even if the policy allows connections, and a proxy relays them.
  bool by_proxy = false;
};

/// Whether the sandbox must share the host's network. A network namespace cannot filter traffic, so this is
/// true as soon as the policy allows any `connect` or `listen`.
bool shares_network(const EffectivePolicy& effective);
/// The options that unshare namespaces, drop all capabilities and end the sandbox when its parent dies.
Options isolation(bool private_network);
/// The mounts that give each of the view's nodes its rights, in the order bwrap needs them.
Options plan_mounts(const FileView& view, const Launch& launch = {});
/// The mounts for any machine, with symbolic parameters. Records the gaps that result from not seeing its
/// files.
Options plan_portable_mounts(const EffectivePolicy& effective, Gaps& gaps);
/// The readable devices that can be opened under `mounts`: those that `--dev` provides and those that are
/// bound with `--dev-bind`.
Set usable_devices(const EffectivePolicy& effective, const Options& mounts);

/// Records every gap of bwrap except `environment`, which depends on the output format. If `view` is null,
/// only the gaps that can be found without a file system are recorded.
void add_gaps(const EffectivePolicy& effective, const FileView* view, const CoveredGaps& covered, Gaps& gaps);
/// The options in the form that `bwrap --args` reads, with a NUL after each word.
std::string as_args(const Options& options);
/// Returns a warning if `options` hold so many bind mounts that bwrap will be slow to start.
std::optional<std::string> slow_start(const Options& options);
/// Throws Refusal if `options` would leave too little of bwrap's argument limit for the command.
void require_few_arguments(const Policy& policy, const Options& options);

/// Implements Target::lower for the formats `json`, `args` and `sh`.
std::string lower(const Request& request, Gaps& gaps);

}  // namespace dshc::bwrap
