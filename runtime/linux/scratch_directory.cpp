#include "runtime/linux/scratch_directory.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <filesystem>

#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime {
namespace {

namespace fs = std::filesystem;

/// Build tools leave directories without write permission.
void unlock(const fs::path& directory) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(directory, ignored))) return;
  fs::permissions(directory, fs::perms::owner_all, fs::perm_options::replace | fs::perm_options::nofollow,
                  ignored);
  for (fs::directory_iterator entry(directory, ignored); entry != fs::directory_iterator();
       entry.increment(ignored))
    unlock(entry->path());
}

[[noreturn]] void remove_when_closed(int lifeline) {
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  close_others({lifeline});
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(standard);
  std::array<char, PIPE_BUF + 1> path{};
  char byte = 0;
  if (read(lifeline, path.data(), PIPE_BUF) <= 0) _exit(0);
  while (read(lifeline, &byte, 1) != 0) continue;
  if (rmdir(path.data()) == 0) _exit(0);
  // If dshc was killed, the command may take a moment to follow it.
  constexpr int kAttempts = 20;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::error_code error;
    if (fs::remove_all(path.data(), error); !error) break;
    usleep(20'000);
    unlock(path.data());
  }
  _exit(0);
}

}  // namespace

ScratchDirectory::ScratchDirectory() {
  auto [far_end, near_end] = make_pipe();
  lifeline_ = std::move(near_end);
  remover_ = static_cast<pid_t>(must(fork(), "start a process"));
  if (remover_ == 0) remove_when_closed(far_end.get());
}

const std::string& ScratchDirectory::make(const std::string& parent) {
  for (const std::string& place : {parent, std::string("/tmp")}) {
    std::error_code error;
    std::string path = (fs::canonical(place, error) / "dshc-XXXXXX").string();
    if (error || mkdtemp(path.data()) == nullptr) continue;
    path_ = path;
    break;
  }
  // No path is longer than PIPE_BUF, so it arrives whole or not at all.
  must(!path_.empty() && write_fully(lifeline_.get(), path_) ? 0 : -1, "make a temporary directory");
  return path_;
}

void ScratchDirectory::remove() {
  release();
  if (remover_ != 0) waitpid(std::exchange(remover_, 0), nullptr, 0);
}

}  // namespace dshc::runtime
