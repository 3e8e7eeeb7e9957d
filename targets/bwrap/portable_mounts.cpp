// Plans bwrap's mounts for any machine, without seeing its files. Each is a bind that bwrap skips if its path
// is missing. A denied path inside one cannot be hidden, because a mask needs the path to exist, and differs
// for a file and a directory.
#include "targets/bwrap/bwrap.hpp"
#include "targets/common/portable.hpp"

namespace dshc::bwrap {
namespace {

class PortablePlanner {
 public:
  explicit PortablePlanner(const EffectivePolicy& effective) : effective_(effective) {}

  Options run(Gaps& gaps) {
    std::vector<NamedPath> paths = named_paths(effective_);
    // bwrap creates /dev and /proc afresh, so they need a mount even if they only inherit their rights from
    // the root.
    const auto after_root = paths.begin() + (!paths.empty() && paths.front().path == "/" ? 1 : 0);
    paths.insert(after_root, {{"/dev", Rights(effective_, "/dev")}, {"/proc", Rights(effective_, "/proc")}});
    for (const NamedPath& named : paths) add(named);
    if (!mounted_.contains("/")) remount_read_only_.emplace_back("/");
    for (const std::string& path : remount_read_only_) mounts_.push_back({"--remount-ro", path});

    add_portable_gaps(effective_, Axis::kRead, reading_, gaps);
    add_portable_gaps(effective_, Axis::kWrite, writing_, gaps);
    add_portable_gaps(effective_, Axis::kSocket, {}, gaps);
    return mounts_;
  }

 private:
  void add(const NamedPath& named) {
    const std::string& path = named.path;
    const bool writable = named.rights.has(Axis::kWrite);
    if (mounted_.contains(path) || (has_private_dev_ && is_in_private_dev(path))) return;
    if (path == "/dev" && !writable) return add_private_dev();
    const Access outer = access_under(mounted_, path);
    if (!named.rights.has(Axis::kRead)) {
      if (outer != Access::kHidden && path == "/proc") return hide(path);
      // An unreadable path cannot be hidden, but in a writable tree it can be made read-only.
      if (outer != Access::kWritable) return;
    }
    if (outer == (writable ? Access::kWritable : Access::kReadOnly) && path != "/proc" && path != "/dev")
      return;
    if (outer == Access::kWritable) pin(std::string(parent_of(path)));
    bind(path, writable);
  }

  /// Binds `directory` and its parents onto themselves. A mount point cannot be renamed, so a protected path
  /// beneath them cannot be moved.
  void pin(const std::string& directory) {
    if (mounted_.contains(directory)) return;
    pin(std::string(parent_of(directory)));
    bind(directory, true);
  }

  void bind(const std::string& path, bool writable) {
    const std::string name = symbolic_path(effective_.bound(), path);
    const char* option = !writable ? "--ro-bind-try" : holds_devices(path) ? "--dev-bind-try" : "--bind-try";
    mounts_.push_back(path == "/proc" ? Option{"--proc", name} : Option{option, name, name});
    if (path == "/proc" && !writable) remount_read_only_.push_back(path);
    record(path, writable ? Access::kWritable : Access::kReadOnly);
  }

  /// Covers `path` with an empty file system. It must be a directory that every machine has.
  void hide(const std::string& path) {
    mounts_.insert(mounts_.end(), {{"--perms", "0000"}, {"--tmpfs", path}});
    remount_read_only_.push_back(path);
    record(path, Access::kHidden);
  }

  void add_private_dev() {
    has_private_dev_ = true;
    mounts_.push_back({"--dev", "/dev"});
    remount_read_only_.emplace_back("/dev");
    record("/dev", Access::kHidden);
    for (const std::string_view name : kPrivateDevices) {
      const std::string device(name);
      if (const Rights rights(effective_, device); rights.has(Axis::kRead)) {
        record(device, rights.has(Axis::kWrite) ? Access::kWritable : Access::kReadOnly);
      } else if (device == "/dev/pts") {
        hide(device);
      } else {
        mounts_.push_back({"--ro-bind", "/dev/null", device});
      }
    }
  }

  void record(const std::string& path, Access access) {
    reading_.push_back({path, access != Access::kHidden});
    writing_.push_back({path, access == Access::kWritable});
    mounted_[path] = access;
  }

  const EffectivePolicy& effective_;
  Options mounts_;
  std::vector<std::string> remount_read_only_;
  MountTable mounted_;
  std::vector<Step> reading_;
  std::vector<Step> writing_;
  bool has_private_dev_ = false;
};

}  // namespace

Options plan_portable_mounts(const EffectivePolicy& effective, Gaps& gaps) {
  return PortablePlanner(effective).run(gaps);
}

}  // namespace dshc::bwrap
