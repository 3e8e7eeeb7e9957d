#include "runtime/posix/scratch_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>
#include <random>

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

void remove_tree(const char* path) noexcept {
  if (rmdir(path) == 0) return;
  // If dshc was killed, the command may go on writing for a moment before it is killed too, so try several
  // times.
  constexpr int kAttempts = 20;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::error_code error;
    if (fs::remove_all(path, error); !error) break;
    usleep(20'000);
    make_removable(path);
  }
}

/// Runs in the remover process: waits for `pipe` to close, and removes the directory. The process leaves
/// dshc's session and blocks every signal, so that what kills dshc does not kill it too.
[[noreturn]] void remove_when_closed(int pipe, const std::string& path) noexcept {
  setsid();
  block_all_signals();
  wait_until_closed(pipe);
  remove_tree(path.c_str());
  _exit(0);
}

/// A name as short as mkdtemp's, since the path of a socket has room for only about a hundred bytes.
std::string random_name() {
  constexpr std::string_view kCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  constexpr int kLength = 6;
  std::random_device random;
  std::string name = "dshc-";
  for (int i = 0; i < kLength; ++i) name += kCharacters[random() % kCharacters.size()];
  return name;
}

}  // namespace

ScratchDirectory::ScratchDirectory(const std::string& parent) {
  for (const std::string& place : {parent, std::string("/tmp")}) {
    std::error_code error;
    path_ = (fs::canonical(place, error) / random_name()).string();
    if (!error && make()) return;
  }
  fail_to("make a temporary directory");
}

bool ScratchDirectory::make() {
  auto [reader, writer] = make_pipe();
  remover_ = must(fork(), "start a process");
  if (remover_ == 0) remove_when_closed(reader.get(), path_);
  if (mkdir(path_.c_str(), S_IRWXU) == 0) {
    pipe_ = std::move(writer);
    return true;
  }
  // Kill the remover before its pipe closes, or it would remove someone else's directory of that name.
  const int error = errno;
  end_child(remover_);
  errno = error;
  return false;
}

ScratchDirectory::~ScratchDirectory() {
  pipe_ = Descriptor();
  int status = 0;
  if (waitpid(remover_, &status, 0) == remover_ && status != 0) remove_tree(path_.c_str());
}

std::string place_for_own_files(const LaunchOptions& options) {
  return options.has_private_tmpdir ? std::string(parent_of(options.caller.environment.at("TMPDIR")))
                                    : "/tmp";
}

}  // namespace dshc::runtime
