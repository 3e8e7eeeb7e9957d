#include "runtime/posix/scratch_directory.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <filesystem>

#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

namespace fs = std::filesystem;

/// Gives the owner every permission on the directories of a tree. Build tools leave read-only directories,
/// whose entries could not be removed otherwise.
void make_removable(const fs::path& directory) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(directory, ignored))) return;
  fs::permissions(directory, fs::perms::owner_all, fs::perm_options::replace | fs::perm_options::nofollow,
                  ignored);
  for (fs::directory_iterator entry(directory, ignored); entry != fs::directory_iterator();
       entry.increment(ignored))
    make_removable(entry->path());
}

/// Runs in the remover process: reads a path from `pipe`, waits for the pipe to close, and removes that
/// directory. The process leaves dshc's session and blocks every signal, so that what kills dshc does not
/// kill it too.
[[noreturn]] void remove_when_closed(int pipe) noexcept {
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  close_others({pipe});
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(standard);
  std::array<char, PIPE_BUF + 1> path{};
  char byte = 0;
  if (read(pipe, path.data(), PIPE_BUF) <= 0) _exit(0);
  while (read(pipe, &byte, 1) != 0) continue;
  if (rmdir(path.data()) == 0) _exit(0);
  // If dshc was killed, the command may go on writing for a moment before it is killed too, so try several
  // times.
  constexpr int kAttempts = 20;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::error_code error;
    if (fs::remove_all(path.data(), error); !error) break;
    usleep(20'000);
    make_removable(path.data());
  }
  _exit(0);
}

}  // namespace

ScratchDirectory::Remover::Remover() {
  auto [reader, writer] = make_pipe();
  pipe = std::move(writer);
  process = static_cast<pid_t>(must(fork(), "start a process"));
  if (process == 0) remove_when_closed(reader.get());
}

ScratchDirectory::Remover::~Remover() {
  pipe = Descriptor();
  waitpid(process, nullptr, 0);
}

ScratchDirectory::ScratchDirectory(const std::string& parent) {
  for (const std::string& place : {parent, std::string("/tmp")}) {
    std::error_code error;
    std::string path = (fs::canonical(place, error) / "dshc-XXXXXX").string();
    if (error || path.size() > PIPE_BUF || mkdtemp(path.data()) == nullptr) continue;
    path_ = path;
    break;
  }
  // The path is no longer than PIPE_BUF, so this write is atomic: the remover can never get a truncated path,
  // which would name another directory.
  must(!path_.empty() && write_fully(remover_.pipe.get(), path_) ? 0 : -1, "make a temporary directory");
}

std::string place_for_own_files(const LaunchOptions& options) {
  return options.has_private_tmpdir ? std::string(parent_of(options.caller.environment.at("TMPDIR")))
                                    : "/tmp";
}

}  // namespace dshc::runtime
