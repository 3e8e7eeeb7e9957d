#include "runtime/linux/landlock_layer.hpp"

#include <sys/syscall.h>

#include "grammar/support/text.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

// The kernel's constants and structures are spelled out here, since the system's headers may be older than
// the kernel.
constexpr int kRulePathBeneath = 1;
constexpr int kRuleNetPort = 2;

struct [[gnu::packed]] PathBeneath {
  std::uint64_t access;
  std::int32_t parent;
};

}  // namespace

LandlockLayer::LandlockLayer(const landlock::Ruleset& plan) : handled_(plan.handled_files) {
  const std::array<std::uint64_t, 3> handled{plan.handled_files, plan.handled_net, plan.scoped};
  ruleset_ = Descriptor(static_cast<int>(must(
      syscall(SYS_landlock_create_ruleset, handled.data(), sizeof handled, 0), "create a Landlock ruleset")));
  for (const landlock::PathRule& rule : plan.paths) add_path_rule(rule);
  add_stream_rules();
  for (const auto& [port, access] : plan.ports) {
    const std::array<std::uint64_t, 2> rule{access, port};
    must(syscall(SYS_landlock_add_rule, ruleset_.get(), kRuleNetPort, rule.data(), 0),
         "add a Landlock rule for a port");
  }
}

void LandlockLayer::grant(int file, landlock::Mask access) {
  const PathBeneath beneath{access & handled_, file};
  if (beneath.access == 0) return;
  struct stat status {};
  must(fstat(file, &status), "examine a file for a Landlock rule");
  must(syscall(SYS_landlock_add_rule, ruleset_.get(), kRulePathBeneath, &beneath, 0), "add a Landlock rule");
  granted_[{status.st_dev, status.st_ino}] |= access;
}

landlock::Mask LandlockLayer::granted(const struct stat& status) const {
  const auto found = granted_.find({status.st_dev, status.st_ino});
  return found == granted_.end() ? 0 : found->second;
}

void LandlockLayer::enter() const {
  must(syscall(SYS_landlock_restrict_self, ruleset_.get(), 0), "enter the Landlock domain");
}

void LandlockLayer::add_path_rule(const landlock::PathRule& rule) {
  // The path held no link when the rule was planned. If a link has appeared on it since, or a mount has
  // hidden it, the rule is left out, which can only deny more.
  const Descriptor file = open_file(AT_FDCWD, rule.path, O_PATH, RESOLVE_NO_SYMLINKS);
  if (!file && (errno == ENOENT || errno == ELOOP || errno == ENOTDIR || errno == EACCES)) return;
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) fail_to(sformat("open `{}`", rule.path));
  if (S_ISDIR(status.st_mode) == rule.directory) grant(file.get(), rule.access);
}

/// Lets the command open its standard streams again by name, as /dev/stdout for instance, with no more access
/// than the open descriptor already gives.
void LandlockLayer::add_stream_rules() const {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status {};
    if (fstat(stream, &status) != 0 || !(S_ISREG(status.st_mode) || isatty(stream) != 0)) continue;
    const int flags = fcntl(stream, F_GETFL);
    const int mode = (flags & O_PATH) != 0 ? O_ACCMODE : flags & O_ACCMODE;
    const landlock::Mask access =
        (mode == O_RDONLY || mode == O_RDWR ? landlock::kReadFile : 0) |
        (mode == O_WRONLY || mode == O_RDWR ? landlock::kWriteFile | landlock::kTruncate | landlock::kIoctlDev
                                            : 0);
    const PathBeneath beneath{access & handled_, stream};
    // A failure is ignored. Landlock takes no rule for a file without a name, and does not restrict such a
    // file either.
    syscall(SYS_landlock_add_rule, ruleset_.get(), kRulePathBeneath, &beneath, 0);
  }
}

}  // namespace dshc::runtime
