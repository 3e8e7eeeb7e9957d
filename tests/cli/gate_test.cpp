// `dshc diff --base`, with the real git.
#include <doctest/doctest.h>

#include "tests/cli/team.hpp"

namespace test {
namespace {

constexpr const char* kPolicy = R"(use "std/modes"
use "lib/shared.dsh"
param DATA from env = "/srv/data"
allow connect "*:443"
allow listen none
deny read "$DATA/private", "/srv/secret"
deny write "$GIT_DIR/info"
accept network-filter because "a firewall"
setenv LEVEL = "1"
secret value "acme-[0-9]{9}"
)";

constexpr const char* kListing = R"(policies:
  - source: policy.dsh
    ceiling: org.dsh
    outputs:
      - {target: seatbelt, mode: read-only, path: out/a.sb}
      - {target: bwrap, format: sh, mode: workspace-write, path: out/a.sh}
      - {target: seatbelt, mode: workspace-write, path: out/b.sb, params: {WORKSPACE: /work}}
)";

/// A repository whose first commit is tagged `base`.
struct Gated : Team {
  Gated() {
    scratch.write("ws/policy.dsh", kPolicy);
    scratch.write("ws/lib/shared.dsh", "deny read \"/work/notes\"\ndeny connect \"10.0.0.0/8\"\n");
    scratch.write("ws/org.dsh", "use \"std/modes\"\nallow connect \"*:443\", \"*:80\"\nallow listen none\n");
    scratch.write("ws/dshc.yaml", kListing);
    must("rm rules.dsh; git init -q; dshc build -q; git add -A; git commit -qm base; git tag base");
  }

  /// Starts from the base again, runs `change`, and then the gate.
  [[nodiscard]] Result after(const std::string& change, const std::string& options = "") const {
    must("git checkout -q --detach base; git reset -q --hard; git clean -fdq; " + change);
    return shell("dshc diff --base base " + options);
  }
};

const std::string kRebuild = "; dshc build -q";

TEST_CASE("the gate passes a change that widens nothing") {
  if (!installed("git")) return;
  const Gated team;
  for (const std::string& change :
       {std::string("echo text >README"), "sed -i '1i # a comment' policy.dsh" + kRebuild,
        "echo 'deny read \"/opt\"' >>lib/shared.dsh" + kRebuild,
        "git mv lib/shared.dsh lib/moved.dsh; sed -i s/shared/moved/ policy.dsh" + kRebuild,
        "sed -i 's/, \"[*]:80\"//' org.dsh" + kRebuild,
        "sed -i 's/sh, mode: workspace-write/sh/' dshc.yaml" + kRebuild,
        "git mv out/a.sb out/c.sb; sed -i s/a.sb/c.sb/ dshc.yaml" + kRebuild,
        std::string("git rm -q out/a.sb; sed -i /a.sb/d dshc.yaml"),
        "sed -i /ceiling/d dshc.yaml; echo 'ceiling \"org.dsh\"' >>policy.dsh" + kRebuild}) {
    INFO(change);
    CHECK(team.after(change).status == 0);
  }
}

TEST_CASE("the gate fails each kind of widening, and says which it is") {
  if (!installed("git")) return;
  const Gated team;
  const auto added = [](const std::string& line) { return "echo '" + line + "' >>policy.dsh" + kRebuild; };
  const auto edited = [](const std::string& edit) { return "sed -i " + edit + kRebuild; };
  json reports;
  for (const auto& each : std::vector<std::pair<std::string, std::string>>{
           {added("allow connect \"*:80\""), "+ connect"},
           {edited("/ceiling/d dshc.yaml"), "the ceiling `org.dsh` is gone"},
           {edited("'s/:80/:8*/; s/8[*]/80-89/' org.dsh"), "is gone, or allows more"},
           {edited("s/read-only/workspace-write/ dshc.yaml"), "out/a.sb: wider"},
           {edited("'s|/work|/other|' dshc.yaml"), "out/b.sb: incomparable"},
           {edited("/notes/d lib/shared.dsh"), "+ read"},
           {edited("'s/seatbelt, mode: read-only/seatbelt, format: sh, mode: read-only/' dshc.yaml"),
            "`format` has changed"},
           {"sed -i 's/seatbelt, mode: read-only/srt, mode: read-only/' dshc.yaml", "`target` has changed"},
           {edited("'$a\\      - {target: seatbelt, mode: workspace-write, path: c.sb}' dshc.yaml"),
            "c.sb: new"},
           {"sed -i /a.sb/d dshc.yaml", "no longer an output"},
           {"git rm -q dshc.yaml", "no longer an output"},
           {"echo 'exclude: [lib]' >>dshc.yaml", "`lib` is newly excluded"},
           {"echo '(allow default)' >>out/a.sb", "is not what `dshc build` makes"},
           {"cp policy.dsh second.dsh", "second.dsh: new"},
           {added("accept socket-file because \"x\""), "+ accept socket-file"},
           {added("allow read \"/srv/link\""), "what a link there leads to"},
           {added("expose env \"LANG\" because \"x\""), "even if it holds a credential"},
           {added("create \"made\""), "is now created"},
           {edited("'s/LEVEL = \"1\"/LEVEL = \"2\"/' policy.dsh"), "a new value of `LEVEL`"},
           {edited("/acme/d policy.dsh"), "no longer withheld"},
           {edited("'s|$DATA/|/srv/data/|' policy.dsh"), "/$DATA/private"},
           {edited("'s|$GIT_DIR|.git|' policy.dsh"), "/$GIT_DIR/info"}}) {
    INFO(each.first);
    const Result result = team.after(each.first);
    CHECK(result.status == 1);
    CHECK(has(result.out, each.second));
    reports.push_back(json::parse(team.shell("dshc diff --base base --format json").out));
    CHECK(reports.back()["ok"] == false);
  }
  check_schema("gate", reports);
}

TEST_CASE("the gate fails a lost deny of addresses, a moved link, and an artifact that was stale") {
  if (!installed("git")) return;
  const Team team;
  team.must(R"(printf 'allow connect "example.com:443"\ndeny connect "192.0.2.0/24"\n' >>rules.dsh
    sed -i 's/seatbelt/seatbelt, proxy-port: 3128/' dshc.yaml; mkdir -p src docs; echo x >src/x
    git init -q; dshc build -q; git add -A; git commit -qm base; git tag base)");
  CHECK(
      has(team.shell("sed -i /192/d rules.dsh; dshc diff --base base").out, "may now resolve to `192.0.2."));
  const Result link =
      team.shell("git reset -q --hard; git rm -rq src; ln -s /srv/payroll src; dshc diff --base base");
  CHECK(link.status == 1);
  CHECK(has(link.out, "src: an allow leads through this link, to `/srv/payroll`"));
  team.must("git add -A; git commit -qm link; echo text >README; dshc diff --base HEAD");
  team.must("echo 'allow read \"docs\"' >>rules.dsh; git commit -qam 'not built'; dshc build -q");
  CHECK(has(team.shell("dshc diff --base HEAD").out, "at the base it was stale"));
}

TEST_CASE(
    "the gate fails a narrower policy whose artifact is wider, through a gap that was accepted already") {
  if (!installed("git")) return;
  const Team team;
  team.must(
      R"(printf '%s\n' 'allow write "conf"' 'deny write "conf/prod"' 'allow exec any' 'accept needs-files because "x"' >>rules.dsh
    sed -i s/seatbelt/bwrap/ dshc.yaml; git init -q; dshc build -q; git add -A; git commit -qm base
    echo 'deny write "conf/test"' >>rules.dsh; dshc build -q; dshc diff --base HEAD)");
  const Result result =
      team.shell("sed -i 's|conf/prod|&*|' rules.dsh; dshc build -q; dshc diff --base HEAD");
  CHECK(result.status == 1);
  CHECK(has(result.out, "the accepted gap `needs-files` opens more than before"));
}

TEST_CASE("no option, link or submodule hides an output or a link from the gate") {
  if (!installed("git")) return;
  const Gated gated;
  CHECK(gated.after("echo 'when macos { allow connect \"*:80\" }' >>policy.dsh", "policy.dsh --os linux")
            .status == 1);
  CHECK(gated.after("sed -i s/source:.policy/source:\\ polcy/ dshc.yaml").status == 2);
  gated.must(R"(git reset -q --hard; git mv out v1; ln -s v1 out; git add -A; git commit -qm linked
    git mv v1 v2; ln -sfn v2 out; dshc diff --base HEAD
    sed -i 's/seatbelt, mode: read-only/seatbelt, mode: workspace-write/' dshc.yaml; dshc build -q)");
  CHECK(gated.shell("dshc diff --base HEAD").status == 1);

  const Team team;
  team.must(
      R"(echo 'allow read "current/docs"' >>rules.dsh; mkdir -p v1/docs; touch v1/docs/x; ln -s v1 current
    git init -q; dshc build -q; git add -A; git commit -qm base; rm -r v1/docs; ln -s ../private v1/docs)");
  CHECK(has(team.shell("dshc diff --base HEAD").out, "v1/docs: an allow leads through this link"));
  team.must(
      R"(git reset -q --hard; git config --global protocol.file.allow always; git init -q ../top; cd ../top
    git submodule -q add "$PWD/../ws" part; git commit -qm base; dshc diff --base HEAD)");
  CHECK(team.shell("cd ../top; echo '(allow default)' >>part/p.sb; dshc diff --base HEAD").status == 1);
}

TEST_CASE(
    "the gate passes a renamed policy, CRLF, a new directory, and a worktree inside its own repository") {
  if (!installed("git")) return;
  const Gated team;
  CHECK(team.after("git mv policy.dsh main.dsh; sed -i s/policy.dsh/main.dsh/ dshc.yaml" + kRebuild).status ==
        0);
  CHECK(team.after("sed -i 's/$/\\r/' out/a.sb").status == 0);
  CHECK(has(team.after("true", "./dshc.yaml").out, "1 policy and 3 outputs"));
  team.must("mkdir fresh; cd fresh; dshc diff --base base");
  team.must(
      R"(echo 'module-path: lib' >>dshc.yaml; sed -i s,lib/shared,shared, policy.dsh; dshc build -q; git commit -qam path
    git worktree add -q .trees/a; cd .trees/a; echo '# a comment' >>policy.dsh; dshc check policy.dsh; dshc diff --base HEAD)");
}

TEST_CASE("the gate keeps a deny of what nothing allows, unless the allow around it goes too") {
  if (!installed("git")) return;
  const Team team;
  team.must(
      R"(printf '%s\n' 'deny read "/srv/keys"' 'assert deny read "/opt/keys"' 'deny service "com.apple.dnssd.*"' \
      'allow read "/data"' 'deny read "/data/private"' 'ceiling "top.dsh"' 'mode a' 'mode b { allow read "/b" }' 'escalate a -> b' >>rules.dsh
    printf '%s\n' 'allow read, write, exec, socket, connect, listen, env, service any' 'approval never' >top.dsh
    git init -q; dshc build -q; git add -A; git commit -qm base)");
  const auto without = [&](const std::string& lines) {
    return team.shell("git reset -q --hard; sed -i '\\," + lines +
                      ",d' rules.dsh top.dsh; dshc build -q; dshc diff --base HEAD");
  };
  for (const char* line : {"/srv/keys", "/opt/keys", "dnssd"})
    CHECK(has(without(line).out, "no longer ruled out"));
  CHECK(has(without("never").out, "escalations can now be approved"));
  CHECK(without("/data").status == 0);
}

TEST_CASE("what the gate cannot compare fails, but only if the change touches it") {
  if (!installed("git")) return;
  const Gated team;
  for (const std::string change :
       {"echo nonsense >>lib/shared.dsh", "git rm -q lib/shared.dsh", "echo 'x: 1' >>dshc.yaml",
        "git rm -q org.dsh", "rm policy.dsh; ln -s /dev/zero policy.dsh"}) {
    INFO(change);
    CHECK(team.after(change).status == 2);
  }
  CHECK(team.after("true", "missing.dsh").status == 2);
  CHECK(team.shell("dshc diff --base no-such-revision").status == 2);
  CHECK(team.shell("dshc diff --base=--output=x").status == 2);
  CHECK(team.shell("cd ..; dshc diff --base base").status == 2);
  CHECK(
      team.shell("git init -q ../empty; cd ../empty; git commit -q --allow-empty -m a; dshc diff --base HEAD")
          .status == 2);
  team.must(
      R"(mkdir fixture; echo nonsense | tee fixture/dshc.yaml >fixture/bad.dsh; git add -A; git commit -qm fixture
    echo text >README; dshc diff --base HEAD)");
}

TEST_CASE("the gate judges a branch from where it forked, in any directory") {
  if (!installed("git")) return;
  const Gated team;
  team.must("echo 'deny read \"/opt\"' >>policy.dsh" + kRebuild +
            "; git commit -qam narrower; git switch -qc topic base");
  team.must(
      "echo text >README; git add -A; git commit -qm harmless; dshc diff --base main; cd lib; dshc diff "
      "--base main");
  const Result result = team.shell("sed -i /notes/d lib/shared.dsh; cd out; dshc diff --base main");
  CHECK(result.status == 1);
  CHECK(has(result.out, "../policy.dsh: wider"));
}

TEST_CASE("the gate reads a submodule's objects, even after it has moved or gone") {
  if (!installed("git")) return;
  const Team team;
  team.must(R"(git config --global protocol.file.allow always; git init -q ../org; mv rules.dsh ../org
    (cd ../org; git add -A; git commit -qm first); git init -q; git submodule -q add "$PWD/../org" org
    sed -i 's|rules.dsh|org/rules.dsh|' policy.dsh; dshc build -q; git add -A; git commit -qm base; git tag base)");
  team.must("git mv org vendor; sed -i s/org/vendor/ policy.dsh; dshc build -q; dshc diff --base base");
  CHECK(team.shell("echo 'allow read \"docs\"' >>vendor/rules.dsh; dshc build -q; dshc diff --base base")
            .status == 1);
  team.must(
      "git rm -qf vendor; mkdir vendor; cp ../org/rules.dsh vendor; dshc build -q; dshc diff --base base");
  const Result lacking = team.shell("rm -rf .git/modules; dshc diff --base base");
  CHECK(lacking.status == 2);
  CHECK(has(lacking.out, "the submodule `org` lacks the commit"));
}

TEST_CASE("the gate runs no filter, hook or program of the repository") {
  if (!installed("git")) return;
  const Gated team;
  team.must(
      R"(mkdir bin; printf '#!/bin/sh\ntouch "%s/ran"\nexit 1\n' "$HOME" >bin/git; chmod +x bin/git; cp bin/git git
    echo '* filter=x diff=x export-ignore' >.gitattributes; git add -A; git commit -qm planted
    for hook in post-checkout post-index-change reference-transaction; do cp git .git/hooks/$hook; done
    for key in filter.x.smudge filter.x.clean diff.x.textconv core.fsmonitor; do git config $key "$PWD/git"; done
    echo '# a comment' >>policy.dsh
    PATH=.:bin:$PWD/bin:$PATH dshc diff --base HEAD; test ! -e ~/ran)");
}

TEST_CASE("the action judges what a pull request changes, however that is checked out") {
  if (!installed("git")) return;
  const Gated team;
  team.must(R"(git config uploadpack.allowAnySHA1InWant true
    git switch -qc harmless; echo text >README; git add -A; git commit -qm harmless
    git switch -qc wider base; sed -i '/ceiling/d' dshc.yaml; git commit -qam wider
    git switch -q main; echo 'allow connect "*:80"' >>policy.dsh; dshc build -q; git commit -qam approved
    for each in harmless wider; do
      git switch -q --detach main; git merge -q --no-ff -m merge $each; git update-ref refs/pull/$each/merge HEAD
    done)");
  const auto job = [&](const std::string& branch, const std::string& ref) {
    const std::string script =
        "branch=" + branch + " ref=" + ref + R"sh(; origin=$PWD; cd "$(mktemp -d)"; git init -q
      git remote add origin "file://$origin"; git fetch -q --depth 1 origin $ref; git switch -q --detach FETCH_HEAD
      export GITHUB_REF=refs/pull/$branch/merge GITHUB_BASE_REF=main GITHUB_SHA=$(git -C "$origin" rev-parse pull/$branch/merge)
      RUNNER_TEMP=$TMPDIR GITHUB_PATH=../path GITHUB_STEP_SUMMARY=../summary POLICIES=policy.dsh STRICT=false \
        BASE=$(sed -n '/^  base:/,/^  strict/s/^    default: //p' "$SOURCE/action.yml") github-action)sh";
    return team.shell(script).status;
  };
  CHECK(job("harmless", "refs/pull/harmless/merge") == 0);
  CHECK(job("wider", "refs/pull/wider/merge") == 1);
  CHECK(job("harmless", "harmless") == 0);
  CHECK(job("wider", "wider") == 1);
}

}  // namespace
}  // namespace test
