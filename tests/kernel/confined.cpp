#include "tests/kernel/confined.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace test {

unsigned kernel_abi() {
  return static_cast<unsigned>(std::clamp(syscall(SYS_landlock_create_ruleset, nullptr, 0, 1), 0L, 11L));
}

bool works_here(const std::string& target) {
  if (target != "bwrap" && target != "run:bwrap" &&
      !available(kernel_abi() >= 3 ? "" : "this kernel lacks Landlock ABI 3"))
    return false;
  if (target.ends_with("landlock")) return true;
  if (target.ends_with("live") &&
      !available(access("/dev/fuse", R_OK | W_OK) == 0 ? "" : "/dev/fuse cannot be opened"))
    return false;
  static const Result trial =
      run_unrecorded({"bwrap", "--unshare-user", "--disable-userns", "--unshare-net", "--unshare-pid",
                      "--ro-bind", "/", "/", "--proc", "/proc", "true"},
                     {"/", "", {}, users().back()});
  return available(
      trial.status == 0 ? "" : "bwrap 0.8 or later does not work here for an ordinary user: " + trial.err);
}

Words with_fuse(const Scratch& scratch, Launch& launch) {
  if (!launch.user) return {};
  const std::string user = std::to_string(*std::exchange(launch.user, std::nullopt));
  scratch.plant("devices/");
  const char* script =
      R"(mount -t tmpfs none "$0" && mknod -m 666 "$0/fuse" c 10 229 && mount --bind "$0/fuse" /dev/fuse && exec "$@")";
  return {"unshare", "-m",      "sh", "-c",      script, scratch / "devices",
          "setpriv", "--reuid", user, "--regid", user,   "--clear-groups"};
}

Words lacking(const Scratch& scratch, const std::string& feature) {
  return {scratch.install("tests/dshc_prober"), "--lack", feature, "--"};
}

void on(const Words& targets, const Scenario& scenario) {
  for (const std::string& target : targets) {
    if (!works_here(target)) continue;
    for (const User user : users()) {
      INFO("on ", target, std::string(user ? " as an ordinary user" : " as the current user"));
      scenario(target, Scratch(), user);
    }
  }
}

std::string plain(const std::string& rules) {
  return "use \"std/system\"\nuse \"std/devices\"\nallow exec any\nallow socket, connect, listen, env "
         "none\nexpose any because \"decoys\"\n" +
         rules;
}

Server::Server() : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* raw = reinterpret_cast<sockaddr*>(&address);
  INFO("listening on the loopback address: ", std::string(std::strerror(errno)));
  REQUIRE(bind(socket.get(), raw, size) == 0);
  REQUIRE(listen(socket.get(), SOMAXCONN) == 0);
  REQUIRE(getsockname(socket.get(), raw, &size) == 0);
  port = std::to_string(ntohs(address.sin_port));
}

Server::Server(const std::string& path) : socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  // A name that starts with `@` is in the abstract namespace, which the kernel marks with a zero byte.
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  INFO("listening at ", path, ": ", std::string(std::strerror(errno)));
  REQUIRE(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  REQUIRE(listen(socket.get(), SOMAXCONN) == 0);
}

Confined::Confined(const Scratch& scratch, std::string target, const std::string& policy,
                   std::optional<unsigned> user, const Words& options)
    : scratch_(scratch),
      target_(std::move(target)),
      user_(user),
      prober_(scratch.install("tests/dshc_prober")),
      launch_(scratch.launch(user)) {
  const bool runs = target_.starts_with("run:");
  const bool live = target_ == "run:live";
  const std::string lack = target_ == "run:through-bwrap" ? "mount-api"
                           : target_ == "run:no-broker"   ? "listener"
                                                          : "";
  Words command = Words{scratch.install("dshc"), runs ? "run" : "compile", scratch / "policy.dsh", "-t",
                        live || !lack.empty() ? "linux" : target_.substr(runs ? 4 : 0)} +
                  options;
  if (!lack.empty()) command = lacking(scratch, lack) + command;
  if (live) command = with_fuse(scratch, launch_) + command + Words{"--live"};
  if (target_ == "landlock" && std::ranges::count(options, "--abi") == 0)
    command = command + Words{"--abi", std::to_string(kernel_abi())};
  scratch.write("policy.dsh", policy + "\nallow read, exec \"" + prober_ + "\"\n" +
                                  (runs ? "" : "accept old-kernel because \"tests say what they need\"\n"));
  scratch.give_to(user);
  if (runs) run_ = command + Words{"--"};
  compiled_ = run(runs ? run_ + Words{prober_} : command, launch_);
  scratch.write("artifact.json", compiled_.out);
}

Words Confined::wrapper() const {
  // Every command passes through here. A check that passed would drop the compilation from the commands that
  // a later failure prints, so this reports only a failure.
  if (compiled_.status != 0)
    FAIL("dshc ended with status ", compiled_.status, " for ", target_, ":\n", compiled_.err);
  if (!run_.empty()) return run_;
  if (target_ == "landlock") return {prober_, "--landlock", scratch_ / "artifact.json", "--"};
  return Words{"bwrap"} + json::parse(compiled_.out).get<Words>() + Words{"--"};
}

bool Confined::expect(const Attempts& attempts) const {
  const Result result = run(wrapper() + Words{prober_} + prober_arguments(attempts), launch_);
  return check_outcomes(attempts, result, target_, user_);
}

Result Confined::in_turns(const std::string& inside, const Words& steps, const Words& arguments) const {
  // The sandbox hands over by printing the line `turn`, and goes on when a line arrives through the named
  // pipe.
  std::string script = "mkfifo ../turn; \"$@\" <../turn | { exec 3>../turn\n";
  for (const std::string& step : steps)
    script +=
        "while read -r line && [ \"$line\" != turn ]; do echo \"$line\"; done\n" + step + "\necho >&3\n";
  return run(Words{"sh", "-c", script + "cat; }; rm ../turn", "sh"} + wrapper() +
                 Words{"/bin/sh", "-c", "host() { echo turn; read -r _; }\n" + inside, "sh"} + arguments,
             launch_);
}

bool Confined::expect_after(const std::string& script, const Attempts& attempts) const {
  const Result result = in_turns("host; exec \"$@\"", {script}, Words{prober_} + prober_arguments(attempts));
  return check_outcomes(attempts, result, target_, user_);
}

Result Confined::shell(const std::string& script) const {
  return run(wrapper() + Words{"/bin/sh", "-c", script}, launch_);
}

}  // namespace test
