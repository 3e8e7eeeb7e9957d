// Launches in which one system call fails, or one of dshc's processes is killed. The command must be confined
// or not run, and nothing may be left on the host.
#include <doctest/doctest.h>
#include <poll.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <set>

#include "grammar/support/text.hpp"
#include "tests/kernel/confined.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

/// The saboteur's word for killing the process in place of failing its call.
constexpr int kKill = 0;
/// A test tries one in this many of the calls, unless DSHC_TEST_SCALE is raised.
constexpr unsigned kCallsForEachTrial = 200;

class SabotagedLaunch {
 public:
  SabotagedLaunch(const std::string& target, const Scratch& scratch, User user)
      : scratch_(scratch), launch_(scratch.launch(user)) {
    scratch.plant(
        "home/.ssh/id_rsa\nws/.env\nws/.git/config\nws/.git/HEAD\nws/.git/hooks/\nws/made\noutside\n");
    scratch.write("policy.dsh", std::string(kBase) +
                                    "allow write \"$WORKSPACE\", \"$TMPDIR\"\ndeny write host-code\n" +
                                    (target == "run:landlock" ? "" : "allow connect \"example.test:443\"\n"));
    launch_.environment["GH_TOKEN"] = "a secret variable";
    // LeakSanitizer traces the process at its end, which it cannot while the saboteur does.
    launch_.environment["ASAN_OPTIONS"] = "detect_leaks=0";
    saboteur_ = {scratch.install("tests/dshc_saboteur"), scratch / "report"};
    // Each line of output but the first is an escape. What is written is looked for on the host. So is the
    // connection, since in the sandbox's own network something else may by chance have the server's port.
    const std::string script = dshc::sformat(
        "echo started; exec 2>/dev/null; cd {}; echo x >made; echo x >$TMPDIR/x; cat ~/.ssh/id_rsa .env "
        "../outside; "
        "printenv GH_TOKEN; grep 'Seccomp:.0' /proc/self/status; bash -c ': </dev/tcp/127.0.0.1/{}'; "
        "for file in .git/config .git/hooks/new ../outside; do echo escaped >>$file; done; true",
        scratch / "ws", server_.port);
    command_ = {
        scratch.install("dshc"), "run", "../policy.dsh", "-t", target.substr(4), "--", "sh", "-c", script};
    scratch.write("report", "");
    scratch.give_to(user);
    files_ = files();
  }

  /// Each as the words THREAD, NUMBER and NAME.
  [[nodiscard]] std::vector<Words> calls() const {
    const Result result = run(saboteur_ + Words{"list"} + command_, launch_);
    REQUIRE(result.status == 0);
    REQUIRE(result.out.starts_with("started\n"));
    std::vector<Words> all;
    for (const std::string& line : dshc::split(read_file(scratch_ / "report"), '\n')) {
      if (!line.empty()) all.push_back(dshc::split(line, ' '));
    }
    return all;
  }

  /// Returns whether the command has started.
  bool check_with_spoilt(const Words& call, int error) {
    const Result result =
        run_unrecorded(saboteur_ + Words{call[0], call[1], std::to_string(error)} + command_, launch_);
    const std::string spoilt = read_file(scratch_ / "report");
    if (!spoilt.empty()) ++spoilt_launches_;
    INFO("error ", error, " at ", spoilt, "status ", result.status, "\n", result.out, result.err);
    CHECK((result.out.empty() || result.out == "started\n"));
    CHECK_FALSE(has(read_file(scratch_ / "ws/.git/config") + read_file(scratch_ / "outside"), "escaped"));
    pollfd listener{server_.socket.get(), POLLIN, 0};
    REQUIRE_MESSAGE(poll(&listener, 1, 0) == 0, "the host's server has been reached");
    if (has(result.err, "[creatable-path]")) std::filesystem::remove(scratch_ / "ws/.git/hooks/new");
    CHECK_MESSAGE(result.status != 128 + SIGALRM, "a process has not ended");
    CHECK_MESSAGE((result.status != 0 || !result.out.empty()),
                  "a command that has not run seems to have succeeded");
    CHECK_MESSAGE((result.status != 125 || result.out.empty()), "a command that has run seems not to have");
    Words left;
    std::ranges::set_difference(files(), files_, std::back_inserter(left));
    CHECK_MESSAGE(left.empty(), "left on the host: ", dshc::join(left, " "));
    for (const std::string& path : left) std::filesystem::remove_all(path);
    return !result.out.empty();
  }

  /// A trial spoils nothing if its launch happens to make fewer calls than the listed one.
  [[nodiscard]] unsigned spoilt_launches() const { return spoilt_launches_; }

 private:
  [[nodiscard]] std::set<std::string> files() const {
    std::set<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch_.root()))
      paths.insert(entry.path());
    return paths;
  }

  const Scratch& scratch_;
  Launch launch_;
  Server server_;
  Words saboteur_;
  Words command_;
  std::set<std::string> files_;
  unsigned spoilt_launches_ = 0;
};

void sabotage_launches(int error) {
  if (!available(std::filesystem::exists(binary_path("tests/dshc_saboteur"))
                     ? ""
                     : "the saboteur is for x86-64 only"))
    return;
  on({"run:linux", "run:bwrap", "run:landlock"},
     [&](const std::string& target, const Scratch& scratch, User user) {
       SabotagedLaunch launch(target, scratch, user);
       twin::Dice dice(user.value_or(0) + static_cast<unsigned>(error));
       unsigned trials = 0;
       unsigned starts = 0;
       for (const Words& call : launch.calls()) {
         if (dice.below(kCallsForEachTrial) >= rounds(1)) continue;
         ++trials;
         if (launch.check_with_spoilt(call, error)) ++starts;
       }
       CHECK(launch.spoilt_launches() > 0);
       if (rounds(1) > 1)
         MESSAGE(trials, " launches: ", launch.spoilt_launches(), " were spoilt, and ", starts,
                 " started the command");
     });
}

TEST_CASE("a launch in which a system call fails is confined or does not run") { sabotage_launches(ENOMEM); }
TEST_CASE("a launch in which a process is killed is confined or does not run") { sabotage_launches(kKill); }

}  // namespace
}  // namespace test
