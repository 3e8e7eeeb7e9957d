// dshc's readers of git's configuration and index, against git itself.
#include <doctest/doctest.h>

#include "compiler/files/git/config.hpp"
#include "compiler/files/git/index.hpp"
#include "compiler/files/git/repository.hpp"
#include "grammar/support/limits.hpp"
#include "runtime/platform/native_host.hpp"
#include "tests/driver/memory_host.hpp"
#include "tests/support/scratch.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

std::string random_config(twin::Dice& dice) {
  const std::string line_end = dice.one_in(3) ? "\r\n" : "\n";
  std::string text = dice.one_in(5) ? "\xEF\xBB\xBF" : "";
  for (int section = 0; section < 3; ++section) {
    text += dice.pick(
        {"[core]", " [Core] ", "[a-b \"Sub \\\"]\\\\\"]", "[includeIf \"gitdir:~/é/\"]", "[core] # [x]\n"});
    for (std::size_t count = dice.below(3); count > 0; --count) {
      text += (dice.one_in(4) ? "" : line_end) +
              dice.pick({"\thooksPath = ", "PATH=", "a-1 =\t", "; path = ", "#"});
      for (std::size_t parts = dice.below(5); parts > 0; --parts)
        text += dice.pick({"a", "é", " ", "/", "=", "[x]", "\" #; \"", "\"\"", "\\\"", "\\\\", "\\t",
                           "b\\" + line_end + "c", "c ; d"});
      text += line_end;
    }
    text += line_end;
  }
  return text;
}

TEST_CASE("dshc reads a configuration file as git does") {
  if (!installed("git")) return;
  const Scratch scratch;
  unsigned compared = 0;
  for (unsigned seed = 0; seed < rounds(150); ++seed) {
    twin::Dice dice(seed);
    const std::string text = random_config(dice);
    scratch.write("config", text);
    const Result git = run_unrecorded({"git", "config", "--file", scratch / "config", "--list", "--null"});
    std::string listed;
    for (const dshc::git::Setting& setting : dshc::git::parse_config(text)) {
      std::string key = setting.key;
      if (!setting.subsection.empty()) key.insert(key.find('.'), "." + setting.subsection);
      listed += key + "\n" + setting.value + '\0';
    }
    // git also lists a name without a value, which a comment that ends in a backslash can leave behind.
    if (git.status != 0 || std::ranges::count(git.out, '\n') != std::ranges::count(git.out, '\0')) continue;
    INFO("seed ", seed, ":\n", text);
    CHECK(listed == git.out);
    ++compared;
  }
  CHECK(compared > rounds(100));
}

/// The paths that dshc protects besides `.git`, for a repository in /home/u/ws with these settings. The only
/// user in /etc/passwd is `team`.
std::set<std::string> protected_for_git(const std::string& settings) {
  MemoryHost host;
  host.write("/etc/passwd", "team:x:1001:1001::/srv/team:/bin/sh\n");
  host.write(".git/HEAD", "ref: refs/heads/main\n");
  host.write(".git/config", settings);
  const dshc::FileSystem files(host);
  const auto no_global_settings = [&] { return dshc::git::Configuration(files, "/home/u"); };
  std::set<std::string> paths;
  for (const auto& each : dshc::git::redirections(files, {"/home/u/ws/.git"}, no_global_settings))
    paths.insert(each.actual);
  return paths;
}

TEST_CASE("dshc expands a path in git's settings as git does") {
  if (!installed("git")) return;
  const Scratch scratch;
  REQUIRE(run({"git", "init", "-q"}, scratch.launch()).status == 0);
  const auto host = dshc::platform::native_host();
  const dshc::FileSystem files(*host);
  const dshc::git::Configuration configuration(files, scratch / "home");
  for (const std::string value : {"~/hooks", "~root", "~root/hooks", "%(prefix)//srv/hooks"}) {
    const Result git =
        run({"git", "-c", "core.hooksPath=" + value, "rev-parse", "--git-path", "hooks"}, scratch.launch());
    CHECK(configuration.paths_from(scratch / "ws", value).front() + "\n" == git.out);
  }
}

TEST_CASE("a path in git's settings is protected where it leads, or refused if that is not known") {
  for (const std::string setting : {"[core]\nhooksPath = ", "[include]\npath = "}) {
    INFO(setting);
    CHECK(protected_for_git(setting + "~team/x") == std::set<std::string>{"/srv/team/x"});
    CHECK(protected_for_git(setting + "~/x") == std::set<std::string>{"/home/u/x"});
    CHECK(protected_for_git(setting + "%(prefix)//opt/x") == std::set<std::string>{"/opt/x"});
  }
  for (const std::string setting : {"[core]\nhooksPath = ", "[include]\npath = ", "[core]\nfsmonitor = "}) {
    for (const char* value : {"~stranger/x", ":(optional)~stranger/x", "%(prefix)/x"}) {
      INFO(setting, value);
      CHECK_THROWS_AS(protected_for_git(setting + value), dshc::Failure);
    }
  }
  // A condition names no file to protect.
  CHECK(protected_for_git("[includeIf \"gitdir:~stranger/\"]\npath = /opt/x").contains("/opt/x"));
}

TEST_CASE("an optional path in git's settings is also protected as an older git reads it") {
  const std::set<std::string> paths = protected_for_git("[core]\nhooksPath = :(optional)x");
  CHECK(paths.contains("/home/u/ws/x"));
  CHECK(paths.contains("/home/u/ws/:(optional)x"));
}

TEST_CASE("git's settings are refused if they are too large to be read to their end") {
  const std::string comment(dshc::limits::kFileBytes, '#');
  CHECK_THROWS_AS(protected_for_git(comment + "\n[core]\nhooksPath = late\n"), dshc::Failure);
}

TEST_CASE(
    "dshc lists the tracked files as git does, in every version of the index, and survives a damaged one") {
  if (!installed("git")) return;
  const auto host = dshc::platform::native_host();
  for (const std::string hash : {"sha1", "sha256"}) {
    const Scratch scratch;
    scratch.plant("ws/.env\nws/a/b c/é\nws/sub/inner\nws/" + std::string(200, 'd') + "/file\nws/later");
    for (std::size_t length = 1; length < 10; ++length) scratch.plant("ws/" + std::string(length, 'n'));
    const auto tracked = [&] {
      std::string names;
      for (const std::string& name :
           dshc::git::tracked_files(dshc::FileSystem(*host), scratch / "ws", [](auto) { return true; }))
        names += name + '\n';
      return names;
    };
    const auto after = [&](const std::string& script) {
      const Result git =
          run({"sh", "-ec", script + "; git -c core.quotePath=off ls-files --recurse-submodules"},
              scratch.launch());
      REQUIRE(git.status == 0);
      CHECK(tracked() == git.out);
    };
    const std::string init = "git init -q --object-format=" + hash;
    after(init + "; (cd sub; " + init +
          "; git add .; git -c user.name=T -c user.email=t@example.com commit -qm a); "
          "git submodule add -q ./sub sub >&2; git add . ':!later'");
    after("git add --intent-to-add later");
    after("git update-index --index-version 4");

    const std::string whole = tracked();
    const std::string index = read_file(scratch / "ws/.git/index");
    for (std::size_t size = 0; size < index.size(); size += 7) {
      scratch.write("ws/.git/index", index.substr(0, size));
      CHECK(whole.starts_with(tracked()));
    }
  }
}

}  // namespace
}  // namespace test
