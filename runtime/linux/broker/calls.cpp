#include "runtime/linux/broker/calls.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <cerrno>

namespace dshc::runtime::broker {
namespace {

/// Where an argument of an Operation comes from: the system call's argument `index`, or if that is negative
/// the `constant`.
struct Source {
  int index = -1;
  int constant = 0;
};

constexpr Source k0{0}, k1{1}, k2{2}, k3{3}, k4{4};
constexpr Source kZero{};
constexpr Source kCwd{-1, AT_FDCWD};
constexpr Source kNoFollow{-1, AT_SYMLINK_NOFOLLOW};

/// How the arguments of one system call map to those of its Operation.
struct CallLayout {
  const char* name;
  Operation operation;
  std::array<Source, 7> sources;
};

using enum Operation;
constexpr std::array<CallLayout, 42> kCallLayouts{{
    {"openat", kOpen, {k0, k1, k2, k3}},
    {"open", kOpen, {kCwd, k0, k1, k2}},
    {"creat", kOpen, {kCwd, k0, {-1, O_CREAT | O_WRONLY | O_TRUNC}, k1}},
    {"openat2", kOpenHow, {k0, k1, k2, k3}},
    {"mkdirat", kMakeDirectory, {k0, k1, k2}},
    {"mkdir", kMakeDirectory, {kCwd, k0, k1}},
    {"mknodat", kMakeNode, {k0, k1, k2}},
    {"mknod", kMakeNode, {kCwd, k0, k1}},
    {"symlinkat", kMakeSymlink, {k1, k2, k0}},
    {"symlink", kMakeSymlink, {kCwd, k1, k0}},
    {"bind", kBind, {k0, k1, k2}},
    {"connect", kConnect, {k0, k1, k2}},
    {"unlinkat", kRemove, {k0, k1, k2}},
    {"unlink", kRemove, {kCwd, k0}},
    {"rmdir", kRemove, {kCwd, k0, {-1, AT_REMOVEDIR}}},
    {"renameat2", kRename, {k0, k1, k2, k3, k4}},
    {"renameat", kRename, {k0, k1, k2, k3}},
    {"rename", kRename, {kCwd, k0, kCwd, k1}},
    {"linkat", kMakeHardLink, {k0, k1, k2, k3, k4}},
    {"link", kMakeHardLink, {kCwd, k0, kCwd, k1}},
    {"execveat", kExecute, {k0, k1, k4}},
    {"execve", kExecute, {kCwd, k0}},
    {"landlock_restrict_self", kRestrictSelf, {k0, k1}},
    {"truncate", kTruncate, {kCwd, k0, kZero, k1}},
    {"fchmodat2", kChangeMode, {k0, k1, k3, k2}},
    {"fchmodat", kChangeMode, {k0, k1, kZero, k2}},
    {"fchmod", kChangeMode, {k0, kZero, kZero, k1}},
    {"chmod", kChangeMode, {kCwd, k0, kZero, k1}},
    {"fchownat", kChangeOwner, {k0, k1, k4, k2, k3}},
    {"fchown", kChangeOwner, {k0, kZero, kZero, k1, k2}},
    {"chown", kChangeOwner, {kCwd, k0, kZero, k1, k2}},
    {"lchown", kChangeOwner, {kCwd, k0, kNoFollow, k1, k2}},
    {"utimensat", kSetTimespecs, {k0, k1, k3, k2}},
    {"futimesat", kSetTimevals, {k0, k1, kZero, k2}},
    {"utimes", kSetTimevals, {kCwd, k0, kZero, k1}},
    {"utime", kSetSeconds, {kCwd, k0, kZero, k1}},
    {"setxattr", kSetAttribute, {kCwd, k0, kZero, k1, k2, k3, k4}},
    {"lsetxattr", kSetAttribute, {kCwd, k0, kNoFollow, k1, k2, k3, k4}},
    {"fsetxattr", kSetAttribute, {k0, kZero, kZero, k1, k2, k3, k4}},
    {"removexattr", kRemoveAttribute, {kCwd, k0, kZero, k1}},
    {"lremovexattr", kRemoveAttribute, {kCwd, k0, kNoFollow, k1}},
    {"fremovexattr", kRemoveAttribute, {k0, kZero, kZero, k1}},
}};

}  // namespace

CallDecoder::CallDecoder() {
  for (const CallLayout& layout : kCallLayouts) numbers_.push_back(number_of_call(layout.name));
}

Call CallDecoder::decode(const seccomp_data& raw) const {
  const auto row = std::ranges::find(numbers_, raw.nr);
  if (row == numbers_.end()) return {};
  const CallLayout& layout = kCallLayouts.at(static_cast<std::size_t>(row - numbers_.begin()));
  Call call{layout.operation};
  std::ranges::transform(layout.sources, call.arguments.begin(), [&](const Source& source) -> std::uint64_t {
    return source.index < 0 ? static_cast<std::uint64_t>(source.constant) : raw.args[source.index];
  });
  return call;
}

void add_calls(FilterBuilder& filter, const layers::Broker& plan) {
  for (const CallLayout& layout : kCallLayouts) {
    if (number_of_call(layout.name) < 0 ||
        (layout.operation == kConnect && !(plan.watch && plan.watch->is_thorough)))
      continue;
    const int flags = layout.sources[2].index;
    if (layout.operation != kOpen || flags < 0 || !plan.reads.is_nothing() || plan.watch) {
      filter.notify(layout.name);
      continue;
    }
    // An open that only reads is the commonest call of all, and needs no broker.
    for (const auto flag : std::initializer_list<scmp_datum_t>{O_WRONLY, O_RDWR, O_CREAT, O_TRUNC})
      filter.notify(layout.name, {masked(static_cast<unsigned>(flags), flag, flag)});
  }
  // The broker does not handle these recent calls. ENOSYS makes programs fall back to the ones above.
  for (const char* call : {"setxattrat", "removexattrat", "file_setattr"}) filter.refuse(call, ENOSYS);
  // Some calls are refused only by the broker, and not by Landlock. If the broker ended, a listener of the
  // command's own could let those through.
  filter.refuse("seccomp", EBUSY,
                {equals(0, SECCOMP_SET_MODE_FILTER),
                 masked(1, SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_NEW_LISTENER)});
  // NestedLayers marks processes by this limit, so they must not change it.
  filter.refuse("setrlimit", EPERM, {equals(0, RLIMIT_LOCKS)});
  filter.refuse("prlimit64", EPERM, {equals(1, RLIMIT_LOCKS), above(2, 0)});
}

}  // namespace dshc::runtime::broker
