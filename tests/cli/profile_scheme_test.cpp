// Hand-written Seatbelt profiles: their Scheme, their imports, and what dshc can only bound.
#include "tests/cli/settings_project.hpp"

namespace test {
namespace {

constexpr const char* kOpenProfile = "(version 1) (allow default)\n";
constexpr const char* kClosedProfile = "(version 1) (deny default) (allow file-read* (literal \"/\"))\n";

TEST_CASE_FIXTURE(SettingsProject, "each way to write a deny in Scheme means the same as the plain one") {
  write("lib/keys.sb", "(version 1) (import \"more.sb\")");
  write("lib/more.sb", "(define (hide path) (deny file* (subpath path)))");
  const std::string plain = std::string(kOpenProfile) + R"((deny file* (subpath "/opt/keys")))";
  for (
      const std::string text :
      {R"((let* ((top "/opt") (keys (subpath (string-append top "/keys/")))) (deny file* keys)))",
       R"((import "lib/keys.sb") (for-each hide '("/opt/keys")))",
       R"((define (join a . b) (apply string-append a b)) (deny file* (subpath (join "/opt" "/" "keys"))))",
       R"((deny file* (eval `(require-any ,@(map (lambda (path) `(subpath ,path)) (list "/opt/keys"))))))",
       R"((define (up path) (let loop ((n (- (string-length path) 1)))
                (cond ((char=? (string-ref path n) #\/) (substring path 0 n)) (else (loop (- n 1))))))
              (deny file* (subpath (up "/opt/keys/a"))))",
       R"((define on #f) (set! on (< 1 2)) (unless (not on) (case 2 ((1) 1) ((2) (deny file* (subpath "/opt/keys"))))))",
       R"(#| (deny default) |# (with-filter (subpath "/opt") (deny file* (subpath "/opt/keys") (subpath "/srv"))))",
       R"((define-macro (hide f) `(deny file* ,f)) (hide (path-subpath "/opt/keys")))",
       R"((if (equal? (param "LOG") "no") (deny file* (with no-log) (subpath "/opt/keys")) (deny file* (subpath "/opt/keys"))))",
       R"((do ((i 0 (+ i 1))) ((= i 1)) (deny file* file-write-mount (subpath "/opt/keys"))))",
       R"x((deny file* (regex #"^/opt/+keys(/|$)")))x"}) {
    write("plain.sb", plain);
    write("other.sb", kOpenProfile + text);
    CHECK_MESSAGE(has(run({"diff", "plain.sb", "other.sb"}).out, "equivalent"), text);
  }
}

TEST_CASE_FIXTURE(SettingsProject, "a profile gets no answer exactly where its bounds differ") {
  write("a.sb",
        std::string(kClosedProfile) + R"((allow file-read* (regex #"^/dev/ttys[0-9]+$") (regex #"^/a/(bc)+$")
    (require-all (subpath "/mode") (file-mode #o0004)) (subpath (string-append "/opt/" (param "NAME") "/lib")))
    (when (param "ONLINE") (allow network-outbound (remote tcp "*:443")))
    (import "system.sb") (system-network))");
  for (const auto& [path, expected] : std::map<std::string, std::string>{{"/dev/ttys0123456", "allowed"},
                                                                         {"/a/bc", "allowed"},
                                                                         {"/a/bcbc", "no answer"},
                                                                         {"/a/c", "denied"},
                                                                         {"/mode/a", "no answer"},
                                                                         {"/opt/a/lib", "no answer"},
                                                                         {"/opt/a/bin", "denied"},
                                                                         {"/usr/lib/a", "no answer"}})
    CHECK(answer("a.sb", {"read", path}) + " " + path == expected + " " + path);
  CHECK(answer("a.sb", {"connect", "a.test:443"}) == "no answer");
  CHECK(answer("a.sb", {"connect", "a.test:443", "-D", "ONLINE=1"}) == "allowed");
  CHECK(answer("a.sb", {"connect", "a.test:80"}) == "denied");
  CHECK_FALSE(has(run({"import", "a.sb"}).out, "allow connect \""));
}

TEST_CASE_FIXTURE(SettingsProject, "a finding says that it is uncertain only if the bounds differ on it") {
  const std::string home = R"((string-append "^" (regex-quote (param "HOME")) )";
  write("a.sb", kClosedProfile + ("(allow file-read* (regex " + home + R"("/\\.s{2}h"))))"));
  CHECK(has(run({"check", "a.sb"}).out, "may be read\n"));
  write("a.sb", kClosedProfile + ("(allow file-read* (regex " + home + R"("/(\\.netrc)+$"))))"));
  CHECK(has(run({"check", "a.sb"}).out, "`~/.netrc` can be read\n"));
  CHECK(findings("a.sb",
                 std::string(kClosedProfile) + R"((allow file-read* (regex #"/Logs/[a-z]+\.txt$")))") == "");
  CHECK(findings("a.sb", std::string(kClosedProfile) + R"((allow file-read* (regex #"id_rsa$")))") ==
        "2 secret-readable ~/.ssh/id_rsa\n");
  write("a.sb", std::string(kClosedProfile) + R"((allow file-read* (regex #"/\.env$")))");
  CHECK(has(run({"check", "a.sb"}).out, "`$WORKSPACE/.env`"));
  CHECK(findings("a.sb",
                 std::string(kClosedProfile) + R"((allow file-read* (regex #"^/Users/[a-z]+/\.aws")))") ==
        "2 secret-readable /Users/me/.aws\n");
}

TEST_CASE_FIXTURE(SettingsProject, "what can be written but not read counts for explain and diff") {
  const std::string writing = std::string(kClosedProfile) + R"((allow file-write* (subpath "/logs")))";
  write("a.sb", writing);
  CHECK(answer("a.sb", {"write", "/logs/a"}) == "allowed");
  CHECK(answer("a.sb", {"read", "/logs/a"}) == "denied");
  CHECK(relation("a.sb", kClosedProfile, writing) == "wider");
}

TEST_CASE_FIXTURE(SettingsProject, "a rule that leads out of the sandbox is a gain") {
  const std::string freeing =
      std::string(kOpenProfile) + R"((allow process-exec (with no-sandbox) (literal "/bin/sh")))";
  CHECK(has(findings("a.sb", freeing), "2 unconfined-fallback\n"));
  CHECK(relation("a.sb", kOpenProfile, freeing) == "wider");
  CHECK(relation("a.sb", std::string(kOpenProfile) + "(deny lsopen)", kOpenProfile) == "wider");

  const std::string lookups = std::string(kClosedProfile) + "(allow mach-lookup)";
  for (const char* more : {"(allow mach*)", "(allow mach-priv-host-port)"})
    CHECK_MESSAGE(relation("a.sb", lookups, lookups + more) == "wider", std::string(more));
  for (const char* branches : {"(allow process-exec) (allow process-exec (with no-sandbox))",
                               "(allow process-exec (with no-sandbox)) (allow process-exec)"}) {
    const std::string either = std::string(kOpenProfile) + "(if (param \"X\") " + branches + ")";
    CHECK_MESSAGE(has(findings("a.sb", either), "unconfined-fallback"), either);
  }
}

TEST_CASE_FIXTURE(SettingsProject,
                  "a secret that holds a socket is found in a home whose name has capitals") {
  const std::string profile =
      std::string(kClosedProfile) + R"((allow file-read* (subpath "/Users/Alice/.docker")))";
  CHECK(has(findings("a.sb", profile), "secret-readable"));
}

TEST_CASE_FIXTURE(SettingsProject, "what depends on the launch or on macOS is not taken for denied") {
  write("a.sb",
        std::string(kClosedProfile) +
            "(import \"bsd.sb\") (system-network) (if (defined? 'new-thing) (allow network* new-thing))");
  CHECK(answer("a.sb", {"service", "com.apple.networkd"}) == "no answer");
  CHECK(answer("a.sb", {"connect", "a.test:443"}) == "no answer");
  write("b.sb", std::string(kOpenProfile) + R"((import (string-append (param "LIB") "/a.sb")))");
  CHECK(has(run({"check", "b.sb"}).out, "b.sb:2:1: error[unsupported-setting]"));
  CHECK(answer("b.sb", {"read", "/a", "-D", "LIB=" + scratch / "ws"}) == "denied");
}

TEST_CASE_FIXTURE(SettingsProject, "a fragment is read as what it adds to a closed profile") {
  CHECK(findings("a.sb", "R\"\"(\n(allow file-read* (home-subpath \"/.aws\") (subpath CACHE))\n)\"\"") ==
        "1 partly-read\n2 secret-readable ~/.aws\n");
  CHECK(answer("a.sb", {"read", "$CACHE/a"}) == "allowed");
}

TEST_CASE_FIXTURE(SettingsProject, "a profile that cannot be evaluated is refused at its line") {
  write("loop.sb", "(version 1)\n(import \"loop.sb\")");
  for (const std::string text :
       {"(let loop () (loop))", "(define (f) (+ 1 (f))) (f)",
        "(let grow ((s \"ab\")) (grow (string-append s s)))",
        "(let grow ((f (subpath \"/a\"))) (grow (require-any f f)))", "(let nest ((a '())) (nest (list a)))",
        "(import \"missing.sb\")", "(import \"loop.sb\")", "(when #t (allow-fonts) 1)",
        "(if undefined (deny file*))", "(deny file* (subpath HOME))", "(subpath \"/a\")", "(car '())",
        "#| open"}) {
    CHECK_MESSAGE(findings("a.sb", kOpenProfile + text) == "2 invalid-settings\n", text);
  }
}

}  // namespace
}  // namespace test
