// What policies mean, in the order of docs/language.md.
#include <doctest/doctest.h>

#include "compiler/items/glob.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;

bool reads(const std::string& pattern, const std::string& path, Os os = Os::kLinux,
           const Values& values = {}) {
  return Loaded("allow read " + pattern).allows(Axis::kRead, path, os, values);
}

bool connects(const std::string& item, const std::string& subject) {
  return Loaded("allow connect \"" + item + "\"").allows(Axis::kConnect, subject);
}

std::string errors_of(const std::string& policy) { return codes_of(Loaded(policy).errors()); }

TEST_CASE("a pattern covers what it matches and everything beneath") {
  for (const char* same :
       {"\"src\"", "\"src/\"", "\"src/**\"", "\"./src//.\"", "\"$WORKSPACE/src\"", "\"${WORKSPACE}/src\""}) {
    INFO("allow read ", same);
    CHECK(reads(same, "src"));
    CHECK(reads(same, "src/a/b"));
    CHECK_FALSE(reads(same, "src2"));
    CHECK_FALSE(reads(same, "x/src"));
  }
  CHECK(reads("\"**/.env\"", ".env"));
  CHECK(reads("\"*\"", ".hidden"));
  CHECK(reads("\"/caf?\"", "/café"));
  CHECK(reads("\"/[à-ü]\"", "/é"));
  CHECK(reads("\"{~/a,/b/{c,d}}\"", "/b/d"));
  CHECK(reads(R"("/[*][?][[][{][$][\]")", R"(/*?[{$\)"));
  CHECK_FALSE(reads("\"/[*]\"", "/a"));
}

TEST_CASE("forms that tools read in different ways are errors") {
  for (const char* bad :
       {"", "a/../b", "a/[.][.]", "~root", "%APPDATA%/x", R"(\\\\server\\share)", R"(a\b)", "a**b", "[ab",
        "{a,b", "[z-a]", "[^a]", "a/$HOME", "${HOME}x", "$", "C:x", " a", "https://example.com"}) {
    CHECK_MESSAGE(errors_of(std::string("deny read \"") + bad + "\"") == "invalid-pattern", bad);
  }
}

TEST_CASE("each system has its own paths and its own idea of case") {
  CHECK_FALSE(reads("\"/Data\"", "/data"));
  CHECK(reads("\"/Données\"", "/DONNE\u0301ES", Os::kMacos));
  CHECK(reads("\"/[A-C]x\"", "/bX", Os::kMacos));
  CHECK_FALSE(reads("\"/[!A-C]\"", "/b", Os::kMacos));
  CHECK(reads("\"/tmp/x\"", "/private/tmp/x", Os::kMacos));
  CHECK(reads("\"/*/x\"", "/private/var/x", Os::kMacos));
  CHECK(reads("\"/Users\"", "/System/Volumes/Data/Users/u", Os::kMacos));
  CHECK(reads(R"("c:\Work")", "C:/WORK/a", Os::kWindows));
  CHECK(reads("\"/**/x\"", "D:/a/x", Os::kWindows));
  CHECK(reads("any", "D:/", Os::kWindows));
  CHECK_FALSE(reads("\"/work\"", "C:/work", Os::kWindows));
  CHECK_FALSE(reads("\"C:/work\"", "/C:/work"));
  CHECK(Loaded(R"(when windows { allow read "a\b" })").allows(Axis::kRead, "a/b", Os::kWindows));
  CHECK(Loaded("systems windows\nallow read \"a\\b\"").allows(Axis::kRead, "a/b", Os::kWindows));
}

TEST_CASE("a parameter's value is literal text") {
  const Values odd{{"WORKSPACE", "/w/[a]*{b,c}$HOME"}};
  CHECK(reads("\"src\"", "/w/[a]*{b,c}$HOME/src", Os::kLinux, odd));
  CHECK_FALSE(reads("\"src\"", "/w/ab/src", Os::kLinux, odd));
  const Loaded cached("param CACHE = \"~/.cache\"\nparam SUB = \"$CACHE/sub\"\nallow read \"$SUB\"");
  CHECK(cached.allows(Axis::kRead, "~/.cache/sub"));
  CHECK(cached.allows(Axis::kRead, "/c/sub", Os::kLinux, {{"CACHE", "/c"}}));
  CHECK_FALSE(cached.allows(Axis::kRead, "~/.cache/sub", Os::kLinux, {{"CACHE", "/c"}}));
  CHECK(errors_of("param A = \"$B\"\nparam B = \"$A\"\nallow read \"$A\"") == "cycle");
  CHECK(errors_of("param A = \"/x/*\"\nallow read \"$A\"") == "invalid-pattern");
  CHECK(errors_of("param HOME = \"/nowhere\"") == "duplicate-name");
  CHECK(errors_of("param URL = \"https://a/..\"\nsetenv PROXY = \"$URL [$]1\"") == "");
}

TEST_CASE("checks hold wherever the workspace and the home directory may be") {
  const std::string base = kBase;
  CHECK(has(codes_of(base + "allow read \"$WORKSPACE\"\nassert deny read \"~\""), "assertion-failed"));
  CHECK(has(codes_of(base + "allow read \"~\"\nassert allow read \"src\""), "assertion-failed"));
  CHECK(has(codes_of("allow read \"/home\""), "secret-readable"));
  CHECK(
      has(codes_of("allow read any except \"/home\", \"/etc\", \"/run\", \"/var\", \"/tmp\"\nsystems linux"),
          "secret-readable"));
  CHECK_FALSE(reads("\"/?\"", "~"));
}

TEST_CASE("endpoints") {
  CHECK(connects("Example.COM.", "example.com:1"));
  CHECK(connects("*.example.com:443", "a.b.example.com:443"));
  CHECK_FALSE(connects("*.example.com", "example.com:443"));
  CHECK_FALSE(connects("*.example.com", "badexample.com:443"));
  CHECK(connects("https://example.com/", "example.com:443"));
  CHECK_FALSE(connects("http://example.com", "example.com:443"));
  CHECK_FALSE(connects("*", "udp://192.0.2.1:53"));
  CHECK(connects("localhost:8000-8099", "[::1]:8099"));
  CHECK(connects("localhost", "127.9.9.9:1"));
  CHECK(connects("127.0.0.1", "localhost:1"));
  CHECK(connects("192.0.2.0/24", "[::ffff:192.0.2.7]:80"));
  CHECK(connects("[2001:db8::]/33:443", "[2001:db8:7fff::1]:443"));
  CHECK_FALSE(connects("[2001:db8::/33]", "[2001:db8:8000::1]:443"));
  CHECK_THROWS_AS(connects("*", "example.com"), BadItem);
  for (const char* bad :
       {"", ":80", "a:0", "a:65536", "a:9-1", "a*.com", "a b", "bücher.de", "192.0.2.1/24", "192.0.2.0/33",
        "127.1", "0x7f000001", "2001:db8::1", "[::1", "ftp://a", "https://a/path", "a/path", "a..b"}) {
    CHECK_MESSAGE(errors_of(std::string("allow connect \"") + bad + "\"") == "invalid-endpoint", bad);
  }
}

TEST_CASE("secrets are classified, and only expose lifts them") {
  const Loaded policy(
      "use \"std/base\"\nallow read \"~\"\nallow env any\nexpose \"~/.ssh/agent-*\" because \"x\"");
  CHECK(policy.allows(Axis::kRead, "~/.ssh/agent-ci"));
  CHECK_FALSE(policy.allows(Axis::kRead, "~/.ssh/id_rsa"));
  for (const char* name : {"GH_PAT", "SSH_AUTH_SOCK", "aws_secret_access_key", "DEPLOY_PASS",
                           "OPENAI_API_KEY", "NPM_TOKEN", "PGPASSWORD"}) {
    CHECK_MESSAGE(!policy.allows(Axis::kEnv, name), name);
  }
  for (const char* name : {"KEYBOARD_LAYOUT", "PATH", "PWD", "GIT_AUTHOR_NAME", "PYTHONPATH"})
    CHECK_MESSAGE(policy.allows(Axis::kEnv, name), name);
  CHECK_FALSE(Loaded("expose \"~/.ssh\" because \"x\"").allows(Axis::kRead, "~/.ssh"));
  const Loaded workspace("allow read \".\"\ndeny read secrets");
  CHECK(workspace.allows(Axis::kRead, "a/.env.example"));
  CHECK_FALSE(workspace.allows(Axis::kRead, "a/.env.local"));
}

TEST_CASE("blocks scope rules and sets") {
  const Loaded policy(
      "mode a\nmode b { allow read here }\nmode c unconfined because \"x\"\n"
      "when linux { set here = \"/l\" }\nwhen macos { set here = \"/m\" }\nwhen mode a, b { when linux { "
      "allow read \"/ab\" } }");
  CHECK(policy.allows(Axis::kRead, "/l", Os::kLinux, {}, "b"));
  CHECK_FALSE(policy.allows(Axis::kRead, "/l", Os::kMacos, {}, "b"));
  CHECK_FALSE(policy.allows(Axis::kRead, "/l"));
  CHECK(policy.allows(Axis::kRead, "/ab"));
  CHECK(policy.allows(Axis::kWrite, "/etc", Os::kLinux, {}, "c"));
  CHECK_FALSE(policy.allows(Axis::kEnv, "PATH", Os::kLinux, {}, "c"));
  CHECK(errors_of("mode a { set s = \"x\" }\nmode b\ndeny read s") == "unknown-set");
  CHECK(errors_of("when linux { when macos { deny read any } }") == "misplaced-statement");
  CHECK(errors_of("allow read any\ndsh 1") == "misplaced-statement");
  CHECK(errors_of("dsh 2\nnew syntax here") == "unsupported-version");
}

TEST_CASE("a file overrides the files it uses, and unrelated ones must agree") {
  const Scratch scratch;
  scratch.write(
      "a.dsh", "use \"shared/c.dsh\"\nparam P = \"/a\"\nsetenv X = \"a\"\nallow read \"$P\"\napproval never");
  scratch.write("b.dsh", "use \"./shared/../shared/c.dsh\"\nparam P = \"/b\"\nsetenv X = \"b\"");
  scratch.write("shared/c.dsh", "mode only\nparam P = \"/c\"");
  const std::string both = "use \"" + (scratch / "a.dsh") + "\"\nuse \"" + (scratch / "b.dsh") + "\"\n";
  CHECK(errors_of(both) == "conflict conflict");
  const Loaded settled(both + "param P = \"/top\"\nsetenv X = \"top\"\napproval ask");
  CHECK(settled.allows(Axis::kRead, "/top"));
  CHECK(settled.policy().approval_never.has_value());
  CHECK(settled.policy().setenvs.front().value == Text{{"top"}});

  scratch.write("shared/c.dsh", "use \"../a.dsh\"");
  CHECK(has(errors_of(both), "cycle"));
  for (int i = 0; i < 70; ++i) scratch.write(std::to_string(i), "use \"" + std::to_string(i + 1) + "\"");
  CHECK(errors_of("use \"" + (scratch / "0") + "\"") == "limit-exceeded");
}

TEST_CASE("a ceiling is resolved on its own, wherever it stands") {
  const Scratch scratch;
  scratch.write("org.dsh", "use \"preset/ci-build\"");
  scratch.write("team.dsh", "use \"preset/ci-build\"\nceiling \"org.dsh\"");
  const std::string team = "use \"" + (scratch / "team.dsh") + "\"\n";
  CHECK(codes_of(team) == "");
  const std::string exposed = team + "expose \"**/.env\" because \"x\"";
  CHECK(has(codes_of(exposed), "ceiling-exceeded"));
  CHECK_FALSE(Loaded(exposed).allows(Axis::kRead, ".env"));
  CHECK(has(codes_of(team + "mode a\nmode b unconfined because \"x\""), "ceiling-exceeded"));
  scratch.write("org.dsh", "use \"team.dsh\"");
  CHECK(has(errors_of(team), "cycle"));
}

}  // namespace
}  // namespace test
