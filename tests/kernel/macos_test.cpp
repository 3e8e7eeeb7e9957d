// `run`, `proxy` and `verify` as they are built for macOS. This file makes a root with the directories of a
// Mac, and macos.py, which it runs there, has the tests.
#include <doctest/doctest.h>

#include <filesystem>
#include <sstream>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

/// Makes a /usr/bin to which the tests can add stand-ins. It has a link to each of this machine's programs,
/// which are in /usr/linux.
void plant_programs(const Scratch& scratch) {
  for (const auto& entry : std::filesystem::directory_iterator("/usr/bin")) {
    const std::string name = entry.path().filename();
    if (name != "dshc" && name != "log") scratch.link("usr-bin/" + name, "/usr/linux/" + name);
  }
  std::filesystem::copy_file(binary_path("tests/dshc_as_on_macos"), scratch / "usr-bin/dshc");
  std::filesystem::copy_file(binary_path("dshc"), scratch / "usr-bin/dshc-for-linux");
}

Words in_root_of_a_mac(const Scratch& scratch) {
  Words words{"bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--unshare-net"};
  for (const auto& entry : std::filesystem::directory_iterator("/usr")) {
    const std::string path = entry.path();
    words = words + Words{"--ro-bind", path, path == "/usr/bin" ? "/usr/linux" : path};
  }
  for (const char* path : {"/lib", "/lib64", "/sbin"}) words = words + Words{"--ro-bind-try", path, path};
  for (const std::string name : {"etc", "tmp", "var"})
    words = words + Words{"--symlink", "private/" + name, "/" + name};
  return words + Words{"--bind", scratch / "usr-bin", "/usr/bin", "--symlink", "usr/bin", "/bin"} +
         Words{"--bind", scratch / "Users", "/Users", "--bind", scratch / "private", "/private"} +
         Words{"--ro-bind", "/etc", "/private/etc", "--dev", "/dev", "--bind", "/proc", "/proc"} +
         Words{"--chdir", "/Users/u/work/ws"};
}

TEST_CASE("the runtime of macOS, with stand-ins for sandbox-exec and log") {
  for (const char* program : {"curl", "git", "cc", "zsh", "perl", "ip", "unshare", "/usr/bin/python3"}) {
    if (!installed(program)) return;
  }
  on({"run:linux"}, [](const std::string& /*target*/, const Scratch& scratch, User user) {
    scratch.plant("Users/u/work/ws/\nprivate/tmp/\nprivate/var/folders/T/");
    plant_programs(scratch);
    for (const std::string file : {"macos.py", "testbed.py", "terminal.py", "prompt.py"})
      scratch.write("Users/tests/" + file, read_file(source_path("tests/kernel/" + file)));
    Launch launch = scratch.launch(user);
    launch.environment = {{"HOME", "/Users/u"},
                          {"TMPDIR", "/var/folders/T/"},
                          {"DSHC", "/usr/bin/dshc"},
                          {"PATH", "/usr/bin:/usr/sbin:/sbin"}};
    scratch.give_to(user);
    const Result result =
        run(in_root_of_a_mac(scratch) + Words{"python3", "-B", "/Users/tests/macos.py"}, launch);
    CHECK_MESSAGE(result.status == 0, "macos.py reports:\n", result.err);
    CHECK(has(result.err, "Ran 20 tests"));
    json events = json::array();
    std::istringstream log(read_file(scratch / "Users/u/work/audit.log"));
    for (std::string line; std::getline(log, line);) events.push_back(json::parse(line));
    check_schema("audit", events);
  });
}

}  // namespace
}  // namespace test
