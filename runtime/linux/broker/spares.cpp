#include "runtime/linux/broker/spares.hpp"

#include <sys/sendfile.h>

#include <cstdio>

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "runtime/linux/broker/interpreter.hpp"
#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime::broker {
namespace {

constexpr std::size_t kSparesOnOneFileSystem = 512;
constexpr landlock::Mask kRunning = landlock::kReadFile | landlock::kExecute;

bool copy_into(const Descriptor& spare, const Descriptor& source, const struct stat& status) {
  constexpr std::size_t kMostAtOnce = 1U << 30U;
  ssize_t copied = 1;
  while (copied > 0) copied = sendfile(spare.get(), source.get(), nullptr, kMostAtOnce);
  const std::array times{status.st_atim, status.st_mtim};
  return copied == 0 && fchown(spare.get(), status.st_uid, status.st_gid) == 0 &&
         fchmod(spare.get(), status.st_mode & 07777U) == 0 && futimens(spare.get(), times.data()) == 0;
}

}  // namespace

Spares::Spares(const std::vector<std::string>& directories, LandlockLayer& layer, DenialLog& log)
    : layer_(layer), log_(log) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  // The spares leave the broker at least half of its descriptors.
  std::size_t room = files.rlim_cur / 2;
  for (const std::string& path : directories) {
    const Descriptor directory = open_file(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
    struct stat status {};
    if (fstat(directory.get(), &status) != 0) continue;
    for (std::vector<Descriptor>& spares = unused_[status.st_dev];
         spares.size() < kSparesOnOneFileSystem && room > 0; --room) {
      Descriptor spare(openat(directory.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
      if (!spare) break;
      layer.grant(spare.get(), kRunning);
      spares.push_back(std::move(spare));
    }
  }
}

void Spares::prepare_to_run(const Request& request) {
  const auto& [plan, rules, caller, call, umask] = request;
  if (plan.runs.is_nothing()) return;
  auto text = caller.text(call.arguments[1]);
  if (!text) return;
  PathArgument path{call.number(0), std::move(*text)};
  for (int depth = 0; depth <= kMostInterpreters; ++depth) {
    const int flags = depth == 0 ? call.number(2) : 0;
    const auto program = find_file(caller, path, flags);
    const bool is_program =
        program && S_ISREG(program->status.st_mode) && (program->status.st_mode & 0111U) != 0;
    if (!is_program || !program->path.starts_with('/') || !rules.allows(Axis::kExec, program->path)) return;
    if (plan.runs.contains(program->path) && !has_rule(*program)) {
      // Look the path up again. If it goes through a descriptor, it still leads to the old file, which has no
      // rule.
      const auto replaced = replace(request, *program) ? find_file(caller, path, flags) : std::nullopt;
      if (!replaced || !has_rule(*replaced)) return log_.record(Axis::kExec, program->path);
    }
    path = {AT_FDCWD, interpreter_of(caller.proc(), *program).value_or("")};
  }
}

bool Spares::has_rule(const File& program) const {
  landlock::Mask granted = layer_.granted(program.status);
  for (std::string path = program.path; path != "/" && (granted & kRunning) != kRunning;) {
    path = std::string(parent_of(path));
    struct stat status {};
    if (stat(path.c_str(), &status) == 0) granted |= layer_.granted(status);
  }
  return (granted & kRunning) == kRunning;
}

bool Spares::replace(const Request& request, const File& program) {
  const Caller& caller = request.caller;
  std::vector<Descriptor>& spares = unused_[program.status.st_dev];
  const auto entry = find_entry(caller, {AT_FDCWD, program.path});
  const Descriptor source = caller.proc().reopen(program.descriptor, O_RDONLY);
  if (spares.empty() || !program.has_name() || !entry || entry->path != program.path || !source ||
      !request.rules.allows(Axis::kWrite, program.path))
    return false;
  // A lease is refused while the file is open for writing. Whatever is written afterwards would be lost.
  if (fcntl(source.get(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN) throw SystemError(ETXTBSY);
  const Descriptor spare = std::move(spares.back());
  spares.pop_back();
  if (!copy_into(spare, source, program.status)) return false;

  // A file without a name cannot be renamed over another, so it has a name of its own for a moment.
  const int parent = entry->parent.get();
  const std::string interim = sformat(".dshc-{}-{}", program.status.st_ino, spares.size());
  const std::string link = Proc::link_to(spare);
  return caller.perform([&] {
    if (linkat(caller.proc().own_files(), link.c_str(), parent, interim.c_str(), AT_SYMLINK_FOLLOW) != 0)
      return -1;
    struct stat now {};
    const bool is_same = fstatat(parent, entry->name.c_str(), &now, AT_SYMLINK_NOFOLLOW) == 0 &&
                         now.st_ino == program.status.st_ino;
    if (is_same && renameat(parent, interim.c_str(), parent, entry->name.c_str()) == 0) return 0;
    unlinkat(parent, interim.c_str(), 0);
    errno = EACCES;
    return -1;
  }) == 0;
}

}  // namespace dshc::runtime::broker
