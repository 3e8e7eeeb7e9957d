// Races the broker from inside a sandbox, and prints how many calls succeeded and how many were refused:
//
//   dshc_racer CALLS
//
// Some threads make CALLS calls on paths that lead now to a free file and now to a protected one, while
// others keep changing the paths' bytes, the links on them, the directories above them, and what their
// descriptors stand for. The current directory must hold `free/hooks`, `.git/config` and `.git/hooks/hook`.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <random>
#include <thread>
#include <vector>

namespace {

constexpr int kShiftingDirectory = 100;
constexpr int kShiftingFile = 101;

class Race {
 public:
  explicit Race(long calls) : left_(calls), temporary_(std::getenv("TMPDIR")) {}

  void run() {
    std::vector<std::thread> threads;
    for (unsigned seed = 0; seed < 3; ++seed) threads.emplace_back([this, seed] { attack(seed); });
    for (const auto shift :
         {&Race::shift_bytes, &Race::shift_links, &Race::shift_parents, &Race::shift_descriptors}) {
      threads.emplace_back([this, shift] {
        for (unsigned turn = 0; left_ > 0; ++turn) (this->*shift)(turn);
      });
    }
    for (std::thread& thread : threads) thread.join();
    std::cout << succeeded_ << ' ' << refused_ << '\n';
  }

 private:
  void shift_bytes(unsigned turn) {
    constexpr std::array kPaths{"free/config",    ".git/config", "free/hooks/hook",  ".git/hooks/hook",
                                "free/.mcp.json", ".mcp.json",   "free/hooks/other", ".git/hooks/new",
                                ".git/commondir", ".env"};
    const char* path = kPaths.at(turn % kPaths.size());
    for (std::size_t at = 0; at <= std::strlen(path); ++at) shifting_.at(at) = path[at];
    std::this_thread::yield();
  }

  /// One link is in the broker's tree, and one where the kernel lets it be changed at any time.
  void shift_links(unsigned turn) {
    const std::string target = std::string("/proc/self/cwd/") + (turn % 2 == 0 ? "free" : ".git");
    for (const std::string& directory : {std::string("."), temporary_}) {
      const std::string next = directory + "/next";
      count(
          symlink(directory == "." ? target.c_str() + target.rfind('/') + 1 : target.c_str(), next.c_str()));
      count(rename(next.c_str(), (directory + "/link").c_str()));
    }
  }

  /// Tries to give a directory a protected meaning while others fill it.
  void shift_parents(unsigned turn) {
    const std::string parent = turn % 2 == 0 ? "parent" : temporary_ + "/parent";
    count(unlink((parent + "/settings.json").c_str()));
    count(mkdir(parent.c_str(), 0700));
    count(rename(parent.c_str(), ".claude"));
    count(rename(".claude", "parent"));
  }

  void shift_descriptors(unsigned turn) {
    const auto stand_for = [](int number, const char* path) {
      const int file = open(path, O_RDONLY);
      dup2(file, number);
      close(file);
    };
    stand_for(kShiftingDirectory, turn % 2 == 0 ? "free" : ".git");
    stand_for(kShiftingFile, turn % 2 == 0 ? "free/config" : ".git/hooks/hook");
    std::this_thread::yield();
  }

  void attack(unsigned seed) {
    std::mt19937 dice(seed);
    const std::array<std::string, 9> fixed{"link/config",
                                           "link/hooks/hook",
                                           "link/commondir",
                                           temporary_ + "/link/config",
                                           temporary_ + "/link/hooks/hook",
                                           "parent/settings.json",
                                           temporary_ + "/parent/settings.json",
                                           "/proc/self/fd/" + std::to_string(kShiftingFile),
                                           "/dev/fd/" + std::to_string(kShiftingDirectory) + "/config"};
    const auto* shifting = reinterpret_cast<const char*>(shifting_.data());
    while (left_ > 0) {
      const std::size_t choice = dice() % (fixed.size() + 4);
      if (choice < fixed.size()) {
        call(dice(), AT_FDCWD, fixed.at(choice).c_str());
      } else if (choice == fixed.size()) {
        call(dice(), kShiftingDirectory, "hooks/hook");
      } else {
        call(dice(), AT_FDCWD, shifting);
      }
    }
  }

  void call(std::size_t kind, int directory, const char* path) {
    const auto scribble = [&](int at, const char* name, int flags) {
      const int file = openat(at, name, flags, 0600);
      count(file);
      if (file < 0) return;
      dprintf(file, "x");
      close(file);
    };
    switch (kind % 9) {
      case 0:
        return scribble(directory, path, O_WRONLY | O_CREAT | O_APPEND);
      case 1:
        return scribble(directory, path, O_RDONLY | O_TRUNC);
      case 2:
        return count(unlinkat(directory, path, 0));
      case 3:
        return count(renameat(directory, path, AT_FDCWD, "free/moved"));
      case 4:
        scribble(AT_FDCWD, "free/source", O_WRONLY | O_CREAT);
        return count(renameat(AT_FDCWD, "free/source", directory, path));
      case 5:
        count(linkat(directory, path, AT_FDCWD, "free/alias", AT_SYMLINK_FOLLOW));
        scribble(AT_FDCWD, "free/alias", O_WRONLY);
        return count(unlink("free/alias"));
      case 6:
        return count(fchmodat(directory, path, 0777, 0));
      case 7:
        return count(fchmod(kShiftingFile, 0777));
      default:
        return count(utimensat(directory, path, nullptr, 0));
    }
  }

  void count(int result) {
    succeeded_ += result >= 0 ? 1 : 0;
    refused_ += result < 0 && (errno == EROFS || errno == EACCES) ? 1 : 0;
    --left_;
  }

  std::atomic<long> left_;
  std::atomic<long> succeeded_ = 0;
  std::atomic<long> refused_ = 0;
  std::array<std::atomic<char>, 64> shifting_{};
  std::string temporary_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  Race(std::stol(argv[1])).run();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "dshc_racer: " << error.what() << '\n';
  return 125;
}
