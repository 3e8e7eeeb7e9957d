// Plain `dshc run` as a new user meets it: in a new home, under the policy that `dshc init` writes, with real
// programs.
#include <doctest/doctest.h>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

/// A git repository, on a machine with or without user namespaces.
class Project {
 public:
  Project(const Scratch& scratch, const std::string& target, User user) : launch_(scratch.launch(user)) {
    scratch.write("home/.gitconfig",
                  "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n");
    // Without namespaces, this is Ubuntu 24.04.
    const bool is_alone = target == "run:landlock";
    std::string machine;
    for (const std::string& word : is_alone ? lacking(scratch, "namespaces") : Words{}) machine += word + " ";
    const std::string binary = scratch.install("dshc");
    functions_ = "dshc() { " + machine + binary + " \"$@\"; }; inside() { dshc run " +
                 (is_alone ? "--abi 4 " : "") + "-- sh -ec \"$1\"; }\n";
    scratch.give_to(user);
    set_up("git init -q -b main && echo KEY=decoy >.env && echo .env >.gitignore");
  }

  /// Runs a script on the host, in which `inside SCRIPT` runs another under plain `dshc run`.
  [[nodiscard]] Result shell(const std::string& script) const {
    return run({"sh", "-ec", functions_ + script}, launch_);
  }
  void set_up(const std::string& script) const { REQUIRE(shell(script).status == 0); }
  /// Whether the script, which has no single quote, succeeds in a sandbox. It is a failure if that does not
  /// start.
  [[nodiscard]] bool can(const std::string& script) const {
    const Result result = shell("inside 'echo started; " + script + "'");
    CHECK(result.out.starts_with("started\n"));
    return result.status == 0;
  }

 private:
  Launch launch_;
  std::string functions_;
};

void in_projects(const std::function<void(const Project&)>& scenario,
                 const Words& targets = {"run:linux", "run:landlock"}) {
  if (!installed("git")) return;
  on(targets, [&](const std::string& target, const Scratch& scratch, User user) {
    scenario(Project(scratch, target, user));
  });
}

TEST_CASE("a run under any policy that init writes prints nothing of its own") {
  in_projects([](const Project& project) {
    for (const std::string preset :
         {"", "ci-build", "coding-agent", "full-access-lab", "read-only-recon", "scoped-pentest"}) {
      // The preset that filters UDP is refused before ABI 10.
      if (preset == "read-only-recon" &&
          !available(kernel_abi() >= 10 ? "" : "this kernel lacks Landlock ABI 10"))
        continue;
      project.set_up("rm -f policy.dsh; dshc init " + preset +
                     "; dshc check --strict; dshc fmt --check policy.dsh");
      const Result result = project.shell(
          "dshc run -- sh -c 'echo out; echo err >&2'; grep ^accept policy.dsh | grep -c -- --live");
      CHECK(result.out == "out\n1\n");
      CHECK(result.err == "err\n");
    }
  });
}

TEST_CASE("git does not prune a worktree that the sandbox hides") {
  in_projects([](const Project& project) {
    project.set_up("dshc init; git commit -q --allow-empty -m a; git worktree add -q ../side");
    const Result result = project.shell("inside 'git worktree prune --dry-run --verbose'");
    CHECK(result.status == 0);
    CHECK(result.out + result.err == "");
    CHECK_FALSE(project.can("cat ../side/.git"));
  });
}

TEST_CASE("with a .env at the top, a user can commit, install packages, and build and run a program") {
  if (!installed("npm") || !installed("gcc")) return;
  in_projects([](const Project& project) {
    project.set_up(R"(dshc init coding-agent; mkdir ../package; cd ../package; echo SAMPLE=1 >.env
      printf '#!/bin/sh\necho tool\n' >tool; echo '{"name": "dep", "version": "1.0.0", "bin": {"tool": "tool"}}' >package.json
      cd ../ws; tar -czf dep.tgz -C .. package; echo '{"dependencies": {"dep": "file:dep.tgz"}}' >package.json
      printf 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n' >.npmrc)");
    const Result work =
        project.shell(R"(inside 'npm install --silent; node_modules/.bin/tool; cat node_modules/dep/.env
      echo "int main(void) { return 0; }" >main.c; gcc main.c; ./a.out; mkdir out; gcc main.c -o out/main; out/main
      git add -A; git commit -qm first; git log --format=%s'; inside 'rm -r node_modules; mkdir ~/.cargo/registry/index')");
    CHECK(work.out == "tool\nSAMPLE=1\nfirst\n");
    CHECK(work.err == "");
    for (const char* script : {"cat .env", "rm .env", "mv .env out", "touch .git/hooks/pre-commit",
                               "git config user.name Other", "mkdir ~/.cargo/bin"})
      CHECK_FALSE(project.can(script));
  });
}

TEST_CASE("a nested clone is refused with the line that allows it") {
  in_projects([](const Project& project) {
    project.set_up("dshc init; git add -A; git commit -qm first");
    const Result refused = project.shell("inside 'git clone -q . build/dep'");
    REQUIRE(has(refused.err, "add: accept creatable-path for \"build/dep\""));
    project.set_up("cat >>policy.dsh <<'END'\n" + refused.err.substr(refused.err.rfind("accept")) + "END");
    CHECK(project.can("git clone -q . build/dep"));
  });
}

TEST_CASE("the repository's policy is found, and cannot be planted") {
  in_projects([](const Project& project) {
    project.set_up(
        "dshc init; mkdir -p src/deep ~/notes; echo private >~/notes/a; cp policy.dsh wider; "
        "echo 'allow read \"~/notes\"' >>wider");
    CHECK(project.shell("cd src/deep; dshc check; dshc show; dshc verify; inside true").status == 0);
    CHECK(project.can("cp wider src/policy.dsh"));
    CHECK(project.shell("cd src; inside 'cat ~/notes/a'").status == 1);
    // A policy without `host-code` lets a command make the directory look like a repository.
    const Result nested = project.shell("mkdir src/.git; cd src; inside 'cat ~/notes/a'");
    CHECK(nested.status == 125);
    CHECK(has(nested.err, "could have written it"));
    const Result named =
        project.shell("mv policy.dsh ..; dshc run ../policy.dsh -- cp wider policy.dsh || inside true");
    CHECK(named.status == 125);
    CHECK(has(named.err, "has no `policy.dsh`"));
    const Result removed =
        project.shell("mkdir old; cd old; rmdir ../old; dshc run \"$HOME/../policy.dsh\" -- true");
    CHECK(removed.status == 125);
    CHECK(has(removed.err, "the current directory has been removed"));
  });
}

TEST_CASE("init exposes the environment files that git tracks, and run shows the line for a later one") {
  in_projects([](const Project& project) {
    project.set_up(
        "mkdir '~ [a]'; echo A=1 | tee .env.test .env.example '~ [a]/.env.ci' .env.local; echo .env.local "
        ">>.gitignore; "
        "git add -A; dshc init; git add -A; git commit -qm first");
    CHECK(project.shell("grep -c ^expose policy.dsh").out == "2\n");
    const std::string status =
        "inside 'git status --short 2>&1; echo x >new; git add -A; git stash -q; git stash drop -q'";
    const Result quiet = project.shell(status);
    CHECK(quiet.out + quiet.err == "");
    CHECK_FALSE(project.can("cat .env.local"));
    const Result later = project.shell("echo A=1 >.env.later; git add -A; git commit -qm later; inside true");
    REQUIRE(has(later.err, "add: expose \".env.later\""));
    project.set_up("cat >>policy.dsh <<'END'\n" + later.err.substr(later.err.rfind("expose")) +
                   "END\ngit commit -qam exposed");
    CHECK(project.shell(status).err == "");
    project.set_up("git add -f .env; git commit -qm key");
    CHECK(project.shell("inside true").err == "");
    CHECK(has(project.shell("inside false").err, "add: expose \".env\""));
  });
}

TEST_CASE("hooks and settings are protected wherever git looks for them") {
  in_projects([](const Project& project) {
    project.set_up(
        R"(dshc init; git init -q ../lib; git -C ../lib commit -q --allow-empty -m first; git submodule add -q ../lib lib
      git init -q nested; mkdir -p tools/husky/_ lib/checks; git config core.hooksPath tools/husky/_
      git config include.path ../team.inc; printf '[core]\r\n\thooksPath = "team hooks" ; both\r\n' >team.inc
      git -C lib config core.hooksPath checks; git -C nested config core.hooksPath .
      git config --global core.hooksPath .githooks; mkdir -p nested/.git/hooks; touch nested/lint lib/lint
      ln -s ../../lint nested/.git/hooks/pre-push; ln -s ../lint lib/checks/commit-msg)");
    for (const std::string path :
         {"tools/husky/_/pre-commit", "tools/husky/pre-commit", "team.inc", "team\\ hooks", ".githooks",
          "lib/.git", "lib/checks/pre-push", "nested/pre-commit", ".git/modules/lib/hooks/pre-push",
          ".git/modules/lib/commondir", ".git/modules/lib/config.worktree", "nested/lint", "lib/lint"}) {
      INFO(path);
      CHECK_FALSE(project.can("echo x >>" + path));
    }
    CHECK(project.can("touch tools/other nested/other; cd lib; touch a; git add a; git commit -qm second"));
    const std::string in_submodule = "cd lib; dshc run ../policy.dsh -- sh -ec ";
    CHECK(project.shell(in_submodule + "'git commit -q --allow-empty -m third'").status == 0);
    CHECK(project
              .shell(in_submodule +
                     "'touch ../.git/modules/lib/hooks/pre-push || touch .git || touch checks/a'")
              .status == 1);
  });
}

TEST_CASE("git cannot be given hooks or settings by its less usual ways") {
  in_projects([](const Project& project) {
    project.set_up(
        R"(dshc init; git init -q --separate-git-dir store .; mkdir -p store/pushed optional prefixed tools
      touch tools/monitor; git config core.fsmonitor 'tools/monitor 2'; git config core.hooksPath pushed
      git config --add core.hooksPath ':(optional)optional'; git config --add core.hooksPath "%(prefix)/$PWD/prefixed")");
    for (const std::string path : {"store/config", "store/hooks/pre-commit", "store/commondir", ".git",
                                   "HEAD", ".pre-commit-config.yaml", "store/pushed/pre-receive",
                                   "optional/pre-commit", "prefixed/pre-commit", "tools/monitor"}) {
      INFO(path);
      CHECK_FALSE(project.can("echo x >>" + path));
    }
    CHECK(project.can("touch tools/other; git add tools; git commit -qm second"));
    CHECK(
        project
            .shell("mkdir given; GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=given "
                   "dshc run -- touch given/pre-commit")
            .status == 1);
    CHECK(has(
        project.shell("yes 'path = none' | head -n 300 | sed '1i[include]' >>store/config; dshc run -- true")
            .err,
        "more than the limit of 256"));
  });
}

TEST_CASE("run names a file that git's settings include here, and that the command may not read") {
  in_projects(
      [](const Project& project) {
        project.set_up(
            R"(dshc init; touch ~/here.inc ~/elsewhere.inc; git config --global include.path missing.inc
      git config --global includeIf.gitdir:elsewhere/.path elsewhere.inc)");
        CHECK(project.shell("inside true").err == "");
        const Result result =
            project.shell("git config --global includeIf.gitdir/i:WS/.path '~/here.inc'; inside true");
        CHECK(result.err.ends_with("add: allow read \"~/here.inc\"\n"));
      },
      {"run:linux"});
}

}  // namespace
}  // namespace test
