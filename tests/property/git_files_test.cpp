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

/// The paths that dshc protects for the repository that has `path` as its `.git` or `config`.
std::set<std::string> protected_on(const MemoryHost& host, const std::string& path = "/home/u/ws/.git") {
  const dshc::FileSystem files(host);
  const auto global = [&] {
    dshc::git::Configuration configuration(files, host.context.environment.at("HOME"));
    configuration.add_global();
    return configuration;
  };
  std::set<std::string> paths;
  for (const auto& each : dshc::git::redirections(files, {path}, global)) paths.insert(each.actual);
  return paths;
}

/// The paths that dshc protects besides `.git`, for a repository in /home/u/ws with these settings, and a
/// caller with these further variables. The only user in /etc/passwd is `team`.
std::set<std::string> protected_for_git(const std::string& settings,
                                        const dshc::Environment& variables = {}) {
  MemoryHost host;
  host.write("/etc/passwd", "team:x:1001:1001::/srv/team:/bin/sh\n");
  host.write(".git/HEAD", "ref: refs/heads/main\n");
  host.write(".git/config", settings);
  for (const auto& [name, value] : variables) host.context.environment[name] = value;
  return protected_on(host);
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
  CHECK(protected_for_git("[includeIf \"gitdir:/elsewhere/\"]\npath = ~stranger/x").empty());
  CHECK_THROWS_AS(protected_for_git("[includeIf \"gitdir:~/\"]\npath = ~stranger/x"), dshc::Failure);
  // A condition names no file to protect.
  CHECK(protected_for_git("[includeIf \"gitdir:~stranger/\"]\npath = /opt/x").contains("/opt/x"));
}

TEST_CASE("the caller's own name needs no entry in /etc/passwd, unless HOME has been pointed elsewhere") {
  const std::string settings = "[include]\npath = ~u/x";
  CHECK(protected_for_git(settings, {{"USER", "u"}}) == std::set<std::string>{"/home/u/x"});
  CHECK_THROWS_AS(protected_for_git(settings, {{"USER", "other"}}), dshc::Failure);
  CHECK_THROWS_AS(protected_for_git(settings, {{"USER", "u"}, {"HOME", "/tmp/fresh"}}), dshc::Failure);
}

TEST_CASE(
    "the program in core.fsmonitor is protected before it exists, and by the name that keeps its links") {
  const std::string setting = "[core]\nfsmonitor = ";
  CHECK(protected_for_git(setting + "tools/later 2") == std::set<std::string>{"/home/u/ws/tools/later"});
  CHECK(protected_for_git(setting + "'./a b' 2") == std::set<std::string>{"/home/u/ws/a b"});
  CHECK(protected_for_git(setting + "$HOME/monitor") == std::set<std::string>{"/home/u/monitor"});
  CHECK(protected_for_git(setting + "${TOOLS}/monitor", {{"TOOLS", "/opt"}}) ==
        std::set<std::string>{"/opt/monitor"});
  CHECK(protected_for_git(setting + "$GIT_DIR/monitor") == std::set<std::string>{"/home/u/ws/.git/monitor"});
  for (const char* start : {"exec ", "A=1 ", "env A='1 2' B=/x "})
    CHECK(protected_for_git(setting + start + "tools/later") ==
          std::set<std::string>{"/home/u/ws/tools/later"});
  for (const char* value : {"$TOOLS/monitor", "$(pwd)/monitor", "env -i tools/later"})
    CHECK_THROWS_AS(protected_for_git(setting + value), dshc::Failure);
  for (const char* value : {"true", "./", "/dev/null"}) CHECK(protected_for_git(setting + value).empty());

  MemoryHost host;
  host.write(".git/HEAD", "ref: refs/heads/main\n");
  host.write(".git/config", setting + "tools/monitor");
  host.write("scripts/monitor", "");
  host.link("tools", "scripts");
  CHECK(protected_on(host) == std::set<std::string>{"/home/u/ws/tools/monitor"});
}

TEST_CASE("the includes of a bare repository are protected") {
  MemoryHost host;
  host.write("/srv/bare/HEAD", "ref: refs/heads/main\n");
  host.write("/srv/bare/config", "[include]\npath = ../team.inc");
  host.write("/srv/bare/config.worktree", "[include]\npath = own.inc");
  CHECK(protected_on(host, "/srv/bare/config") ==
        std::set<std::string>{"/srv/bare/own.inc", "/srv/team.inc"});
}

TEST_CASE("the hooks of git-p4 are protected where the work tree is the directory of hooks") {
  const std::set<std::string> paths = protected_for_git("[core]\nhooksPath = .");
  for (const std::string hook : {"changelist", "prepare-changelist", "post-changelist", "pre-submit"})
    CHECK(paths.contains("/home/u/ws/p4-" + hook));
}

TEST_CASE("the system's settings for git are read under each usual prefix") {
  for (const std::string prefix : {"", "/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew"}) {
    MemoryHost host;
    host.write(".git/HEAD", "ref: refs/heads/main\n");
    host.write(prefix + "/etc/gitconfig", "[core]\nhooksPath = /opt/hooks");
    CHECK(protected_on(host) == std::set<std::string>{"/opt/hooks"});
  }
}

TEST_CASE("git's settings in the caller's variables are followed") {
  const std::set<std::string> paths =
      protected_for_git("", {{"GIT_CONFIG_KEY_0", "includeIf.gitdir:~/a.b/.Path"},
                             {"GIT_CONFIG_VALUE_0", "/opt/counted"},
                             {"GIT_CONFIG_PARAMETERS",
                              R"('a.b'= 'core.hooksPath'='/opt/it'\''s new'  ' include.path =/opt/old=1' )"
                              R"('a.c' 'includeIf.onbranch:a=b.path'='/opt/if' 'core.a.hooksPath'='/no')"}});
  CHECK(paths == std::set<std::string>{"/opt/counted", "/opt/if", "/opt/it's new", "/opt/old=1"});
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
