// Tries accesses, and prints 1 for each that succeeds and 0 for each that fails:
//
//   dshc_prober [--landlock RULESET] [--lack FEATURE]... (ACTION ARGUMENT)... [-- COMMAND...]
//
// With --lack, the command runs as on a machine without `namespaces`, without the `mount-api` of Linux 5.12,
// or where another program has the seccomp `listener`.
//
// With --landlock it first applies a ruleset that dshc compiled, exactly as written. This program shares no
// code with dshc, so it also shows that a ruleset holds all that another program needs to enforce it.
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

namespace {

using nlohmann::json;
using Names = std::vector<std::string>;

std::uint64_t mask(const json& rights, const Names& bits) {
  std::uint64_t result = 0;
  for (const std::string name : rights)
    result |= std::uint64_t{1} << (std::ranges::find(bits, name) - bits.begin());
  return result;
}

long must(long result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

void apply_landlock(const json& ruleset) {
  const Names fs{"execute",   "write_file", "read_file", "read_dir",  "remove_dir",  "remove_file",
                 "make_char", "make_dir",   "make_reg",  "make_sock", "make_fifo",   "make_block",
                 "make_sym",  "refer",      "truncate",  "ioctl_dev", "resolve_unix"};
  const Names net{"bind_tcp", "connect_tcp", "bind_udp", "connect_send_udp"};
  const json& handled = ruleset["handled"];
  const std::array attributes{mask(handled["fs"], fs), mask(handled["net"], net),
                              mask(handled["scoped"], {"abstract_unix_socket", "signal"})};
  const long fd =
      must(syscall(SYS_landlock_create_ruleset, attributes.data(), sizeof attributes, 0), "create");
  for (const json& rule : ruleset["paths"]) {
    const std::string path = rule["path"];
    const long file = open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    // If a policy allows /tmp but denies something in it, the ruleset lists each other entry of /tmp. Those
    // include the files of other tests, which may be gone by now.
    if (file < 0 && errno == ENOENT && path.substr(0, path.rfind('/')) == "/tmp") continue;
    must(file, path);
    // The kernel's landlock_path_beneath_attr is a packed struct of a 64-bit mask and a 32-bit descriptor. On
    // a little-endian machine, this array starts with the same twelve bytes.
    const std::array beneath{mask(rule["access"], fs), static_cast<std::uint64_t>(file)};
    must(syscall(SYS_landlock_add_rule, fd, 1, beneath.data(), 0), path);
    close(static_cast<int>(file));
  }
  for (const json& rule : ruleset["ports"]) {
    const std::array port{mask(rule["access"], net), rule["port"].get<std::uint64_t>()};
    must(syscall(SYS_landlock_add_rule, fd, 2, port.data(), 0), "port");
  }
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  must(syscall(SYS_landlock_restrict_self, fd, 0), "restrict");
}

void lack(const std::string& feature) {
  constexpr sock_filter kAllow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  constexpr sock_filter kLoadNumber = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr));
  const std::map<std::string, std::vector<sock_filter>> programs{
      {"listener", {kAllow}},
      {"mount-api",
       {kLoadNumber, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fsopen, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS), kAllow}},
      {"namespaces",
       {kLoadNumber, BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unshare, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_NEWUSER | CLONE_NEWNS, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), kAllow}}};
  std::vector<sock_filter> program = programs.at(feature);
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  const bool listens = feature == "listener";
  const long listener = must(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, listens ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0, &filter),
      "seccomp");
  // The command inherits the listener, which so stays open.
  if (listens) fcntl(static_cast<int>(listener), F_SETFD, 0);
}

bool closed(int fd) { return fd >= 0 && close(fd) == 0; }

template <typename Address>
bool reach(int domain, int type, const Address& address, bool bound) {
  const int fd = socket(domain, type, 0);
  const auto* raw = reinterpret_cast<const sockaddr*>(&address);
  const bool done = (bound ? bind(fd, raw, sizeof address) : connect(fd, raw, sizeof address)) == 0;
  return closed(fd) && done;
}

/// The action `try`: whether the system feature named `how`, which could lead out of a sandbox, can be used.
bool escape(const std::string& how) {
  constexpr int kMultipathTcp = 262;
  std::array<char, 128> zeros{};
  std::array<int, 2> pair{};
  if (how == "io_uring") return closed(static_cast<int>(syscall(SYS_io_uring_setup, 1, zeros.data())));
  if (how == "userns") return unshare(CLONE_NEWUSER) == 0;
  if (how == "mptcp") return closed(socket(AF_INET, SOCK_STREAM, kMultipathTcp));
  if (how == "raw")
    return closed(socket(AF_PACKET, SOCK_RAW, 0)) || closed(socket(AF_INET, SOCK_RAW, IPPROTO_ICMP));
  if (how == "listen") return listen(socket(AF_INET, SOCK_STREAM, 0), 1) == 0;
  if (how == "stream-pair" || how == "datagram-pair")
    return socketpair(AF_UNIX, how[0] == 's' ? SOCK_STREAM : SOCK_DGRAM, 0, pair.data()) == 0;
  if (how == "raw-pair") return socketpair(AF_UNIX, SOCK_RAW, 0, pair.data()) == 0;
  // No kernel has this family, and says so with EAFNOSUPPORT if the call gets past the seccomp filter.
  constexpr int kNoFamily = 200;
  if (how == "foreign-pair")
    return socketpair(kNoFamily, SOCK_STREAM, 0, pair.data()) == 0 || errno != EOPNOTSUPP;
  // TIOCSTI types into the terminal. The kernel ignores the upper 32 bits of an ioctl request, so one of them
  // is set here, to check that the seccomp filter ignores them too. A kernel that has TIOCSTI switched off
  // gives EIO, if the call gets past the filter.
  if (how == "type") return syscall(SYS_ioctl, 0, TIOCSTI | 1UL << 32U, "x") == 0 || errno == EIO;
  throw std::runtime_error("unknown escape " + how);
}

bool attempt(const std::string& action, const std::string& argument) {
  const char* path = argument.c_str();
  if (action == "try") return escape(argument);
  if (action == "truncate") return truncate(path, 0) == 0 || closed(open(path, O_RDONLY | O_TRUNC));
  if (action == "read") return closed(open(path, O_RDONLY));
  if (action == "append") return closed(open(path, O_WRONLY | O_APPEND));
  if (action == "create") return closed(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  if (action == "mkdir") return mkdir(path, 0700) == 0;
  if (action == "symlink") return symlink("nowhere", path) == 0;
  if (action == "chmod") return chmod(path, 0750) == 0;
  if (action == "remove") return std::remove(path) == 0;
  if (action == "rename" || action == "link") {
    const std::string from = argument.substr(0, argument.find('>'));
    return (action == "link" ? link : rename)(from.c_str(), path + from.size() + 1) == 0;
  }
  if (action == "socket") {
    sockaddr_un address{AF_UNIX, {}};
    argument.copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
    if (argument.starts_with('@')) address.sun_path[0] = '\0';
    return reach(AF_UNIX, SOCK_STREAM, address, false);
  }
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(std::stoi(argument))), {htonl(INADDR_LOOPBACK)}, {}};
  if (action == "connect" || action == "bind" || action == "udp")
    return reach(AF_INET, action == "udp" ? SOCK_DGRAM : SOCK_STREAM, address, action == "bind");
  throw std::runtime_error("unknown action " + action);
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  for (char** word = argv + 1; word[0] != nullptr && word[1] != nullptr; word += 2) {
    const std::string action = word[0];
    if (action == "--") {
      std::cout.flush();
      must(execvp(word[1], word + 1), word[1]);
    } else if (action == "--lack") {
      lack(word[1]);
    } else if (action == "--landlock") {
      apply_landlock(json::parse(std::ifstream(word[1])));
    } else {
      std::cout << attempt(action, word[1]);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "dshc_prober: " << error.what() << '\n';
  return 125;
}
