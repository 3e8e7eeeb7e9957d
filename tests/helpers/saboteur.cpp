// Runs a command under ptrace, and spoils one system call of one of its threads. For x86-64 only.
//
//     saboteur REPORT list COMMAND...                 writes a line `THREAD NUMBER NAME` for each call
//     saboteur REPORT THREAD NUMBER ERRNO COMMAND...  fails that call, or for ERRNO 0 kills its
//                                                     process there, and writes its name
//
// A thread is named by its descent, as in 0.2.1, and its calls are numbered from 0. Both stay much the same
// from run to run. The calls of `sh` and `bwrap` are left alone. The saboteur waits for every descendant, and
// ends with the command's status; or is ended by SIGALRM, with all of them, if that takes too long.
#include <seccomp.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace {

struct Thread {
  std::string name;
  bool is_spared = false;
  unsigned calls = 0;
  unsigned children = 0;
  bool is_failing = false;
};

class Saboteur {
 public:
  Saboteur(const std::string& report, std::string victim, unsigned number, int error)
      : report_(report), victim_(std::move(victim)), number_(number), error_(error) {}

  int follow(pid_t first) {
    waitpid(first, nullptr, WUNTRACED);
    ptrace(PTRACE_SEIZE, first, 0,
           PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
               PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
    threads_[first] = {"0", true};
    kill(first, SIGCONT);
    int result = 0;
    int status = 0;
    for (pid_t id = 0; (id = waitpid(-1, &status, __WALL)) > 0;) {
      if (WIFSTOPPED(status)) {
        stopped(id, status);
      } else if (id == first) {
        result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      }
    }
    return result;
  }

 private:
  void stopped(pid_t id, int status) {
    // A new thread may stop before its parent has reported it.
    if (!threads_.contains(id)) {
      unnamed_.insert(id);
      return;
    }
    Thread& thread = threads_[id];
    const int event = status >> 16;
    const bool is_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    if (is_call) at_call(id, thread);
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE) {
      unsigned long message = 0;
      ptrace(PTRACE_GETEVENTMSG, id, 0, &message);
      const auto child = static_cast<pid_t>(message);
      threads_[child] = {thread.name + "." + std::to_string(++thread.children), thread.is_spared};
      if (unnamed_.erase(child) != 0) resume(child, 0);
    } else if (event == PTRACE_EVENT_EXEC) {
      std::string program;
      std::ifstream("/proc/" + std::to_string(id) + "/comm") >> program;
      thread.is_spared = has_started_shell_ = has_started_shell_ || program == "sh";
      thread.is_spared |= program == "bwrap";
    }
    resume(id, is_call || event != 0 ? 0 : WSTOPSIG(status));
  }

  void resume(pid_t id, int signal) {
    ptrace(threads_[id].is_spared ? PTRACE_CONT : PTRACE_SYSCALL, id, 0, signal);
  }

  void at_call(pid_t id, Thread& thread) {
    __ptrace_syscall_info call{};
    user_regs_struct registers{};
    ptrace(PTRACE_GET_SYSCALL_INFO, id, sizeof call, &call);
    ptrace(PTRACE_GETREGS, id, 0, &registers);
    if (call.op == PTRACE_SYSCALL_INFO_EXIT && thread.is_failing) {
      thread.is_failing = false;
      registers.rax = -static_cast<unsigned long long>(error_);
      ptrace(PTRACE_SETREGS, id, 0, &registers);
    }
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return;

    const unsigned number = thread.calls++;
    const bool is_chosen = thread.name == victim_ && number == number_;
    if (!is_chosen && victim_ != "list") return;
    const char* known = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, static_cast<int>(call.entry.nr));
    const std::string name = known != nullptr ? known : std::to_string(call.entry.nr);
    report_ << thread.name << ' ' << number << ' ' << name << std::endl;
    if (!is_chosen) return;
    if (error_ == 0) {
      kill(id, SIGKILL);
    } else if (can_fail(name)) {
      thread.is_failing = true;
      // Linux closes a descriptor even if it reports an error.
      if (name != "close") registers.orig_rax = ~0ULL;
      ptrace(PTRACE_SETREGS, id, 0, &registers);
    }
  }

  static bool can_fail(const std::string& name) {
    // These cannot fail, or only if their arguments are wrong.
    static const std::set<std::string> infallible{"brk",
                                                  "exit",
                                                  "exit_group",
                                                  "futex",
                                                  "getegid",
                                                  "geteuid",
                                                  "getgid",
                                                  "getpgrp",
                                                  "getpid",
                                                  "getppid",
                                                  "gettid",
                                                  "getuid",
                                                  "kill",
                                                  "rt_sigaction",
                                                  "rt_sigprocmask",
                                                  "rt_sigreturn",
                                                  "set_tid_address",
                                                  "umask",
                                                  "wait4",
                                                  "waitid",
                                                  "rseq"};
    return !infallible.contains(name);
  }

  std::ofstream report_;
  std::string victim_;
  unsigned number_;
  int error_;
  std::map<pid_t, Thread> threads_;
  std::set<pid_t> unnamed_;
  bool has_started_shell_ = false;
};

}  // namespace

int main(int count, char** arguments) {
  constexpr unsigned kSeconds = 8;
  const std::vector<std::string> words(arguments, arguments + count);
  const bool lists = words.at(2) == "list";
  char** command = arguments + (lists ? 3 : 5);
  const pid_t first = fork();
  if (first == 0) {
    static_cast<void>(raise(SIGSTOP));
    execvp(command[0], command);
    _exit(127);
  }
  alarm(kSeconds);
  Saboteur saboteur(words[1], words[2], lists ? 0 : static_cast<unsigned>(std::stoul(words.at(3))),
                    lists ? 0 : std::stoi(words.at(4)));
  return saboteur.follow(first);
}
