// Input that is too large, never ends or is no file at all, and output that cannot be written.
#include <doctest/doctest.h>

#include <filesystem>
#include <functional>

#include "grammar/support/limits.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

namespace limits = dshc::limits;

/// Runs a shell script with `dshc` on PATH, under limits on memory and processor time. A sanitized build gets
/// no limit on memory, because AddressSanitizer cannot start under one.
Result script(const Scratch& scratch, const std::string& text) {
#ifdef DSHC_SANITIZED
  const std::string limit;
#else
  const std::string limit = "ulimit -v 1048576; ";
#endif
  return run({"sh", "-c", limit + "ulimit -t 100; PATH=$0:$PATH; " + text, binary_path("")},
             scratch.launch());
}

/// Checks that `command` ends with one of the statuses of a refusal, and with a short message that has
/// `cause`.
void check_refused(const Scratch& scratch, const std::string& command, const std::string& cause) {
  const Result result = script(scratch, command);
  const std::string said = result.out + result.err;
  INFO(command, " should be refused, saying: ", cause);
  CHECK((result.status == 1 || result.status == 2 || result.status == 125));
  CHECK(has(said, cause));
  CHECK(said.size() < 16384);
}

/// Every way in which a command reads a policy from `$F`.
const Words& policy_readers() {
  static const Words commands{
      "dshc check $F",
      "dshc compile $F -t seatbelt",
      "dshc explain $F read /a",
      "dshc show $F",
      "dshc show $F --format html",
      "dshc diff good.dsh $F",
      "dshc diff $F good.dsh",
      "dshc fmt --check $F",
      "dshc verify $F -t seatbelt --emit-script",
      "echo \"use '$F'\" >user.dsh; dshc check user.dsh",
      "echo \"ceiling '$F'\" >user.dsh; dshc check user.dsh",
      "echo \"policies: [{source: $F, outputs: [{target: seatbelt, path: out}]}]\" >dshc.yaml; dshc build",
#ifdef __linux__
      "dshc run $F -- true",
      "dshc proxy $F",
#endif
  };
  return commands;
}

Words all_readers() {
  return policy_readers() + Words{"dshc build $F",
                                  "dshc import $F --from srt",
                                  "dshc import $F --from claude",
                                  "dshc import $F --from codex",
                                  "dshc import $F --from dsh",
                                  "dshc import $F --from sbpl"};
}

TEST_CASE("every reader refuses a file that is too large or endless, a loop of links, and a directory") {
  const Scratch scratch;
  scratch.write("ws/good.dsh", kBase);
  scratch.write("ws/large", std::string(limits::kFileBytes + 1, ' '));
  scratch.plant("ws/loop -> back\nws/back -> loop\nws/folder/");
  for (const std::string& command : all_readers()) {
    const bool named_in_a_file = command.starts_with("echo") || command.starts_with("dshc build");
    check_refused(scratch, "F=large; " + command, "larger than the limit");
    check_refused(scratch, "F=/dev/zero; " + command,
                  named_in_a_file ? "not a regular file" : "larger than the limit");
    check_refused(scratch, "F=loop; " + command, "symbolic links");
    check_refused(scratch, "F=folder; " + command, "folder`");
  }
  check_refused(scratch, "yes | dshc check -", "larger than the limit");
  check_refused(scratch, "yes | dshc lsp", "Content-Length");
  check_refused(scratch, R"(printf 'Content-Length: 99999999999\r\n\r\n' | dshc lsp)", "Content-Length");
  check_refused(scratch, "dshc verify good.dsh -t seatbelt --results /dev/zero", "no checks");
}

TEST_CASE("a named pipe is read or written if it has another end, and refused if not") {
  const Scratch scratch;
  scratch.write("ws/good.dsh", kBase);
  // Each command waits a few seconds for the other end of its pipe, so they run at the same time. Those that
  // start with `echo` write shared files, and must take turns.
  std::string together = "mkfifo idle unread; F=idle\n";
  const Words commands = all_readers() + Words{"dshc compile good.dsh -t seatbelt -o unread"};
  for (const std::string& command : commands)
    together += command.starts_with("echo") ? command + " || echo refused\n"
                                            : "{ " + command + " || echo refused; } &\n";
  const Result result = script(scratch, together + "wait");
  const auto count = [&](const std::string& part) {
    std::size_t found = 0;
    const std::string said = result.out + result.err;
    for (std::size_t at = 0; (at = said.find(part, at)) != std::string::npos; ++at) ++found;
    return found;
  };
  CHECK(count("refused\n") == commands.size());
  CHECK(count("it is a pipe that nothing") + count("not a regular file") == commands.size());

  CHECK(script(scratch, "mkfifo in; cat good.dsh >in & dshc check in").status == 0);
  CHECK(script(scratch, "mkfifo slow; { sleep 4; cat good.dsh; } >slow & dshc check slow").status == 0);
  CHECK(has(script(scratch, "mkfifo to; cat to & dshc compile good.dsh -t seatbelt -o to; wait").out,
            "(deny default"));
}

TEST_CASE("each limit of the language is enforced, also on what braces, sets and files add up to") {
  const Scratch scratch;
  scratch.write("ws/good.dsh", kBase);
  for (std::size_t depth = 0; depth <= limits::kDepth + 1; ++depth) {
    const std::string next = std::to_string(depth + 1);
    scratch.write("ws/u" + std::to_string(depth), "use 'u" + next + "'");
    scratch.write("ws/c" + std::to_string(depth), "ceiling 'c" + next + "'");
  }
  for (const std::string number : {"0", "1", "2", "3", "4"}) {
    scratch.write("ws/wide" + number, "#" + std::string(limits::kFileBytes - 1, ' '));
    scratch.write("ws/long" + number, "set s" + number + " = " + numbered("a,", limits::kItems - 1) + "a");
  }
  const std::string choices = numbered("{a,b}", 10);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"deny read " + numbered("'/#',", limits::kItems) + "'/a'", "200000 items"},
      {numbered("deny read '/#" + choices + "'\n", 200), "200000 items"},
      {numbered("deny read '/#" + choices + std::string(4000, '?') + "'\n", 5), "16 MiB"},
      {numbered("deny read secrets\n", 5000), "200000 items"},
      {"param P0 = 'a'\n" + numbered("param P+ = '$P#$P#'\n", 60) + "setenv A = '$P60'", "200000 items"},
      {"deny read '" + std::string(limits::kPatternBytes + 1, 'a') + "'", "4096 bytes"},
      {"deny read '" + choices + "{a,b}'", "1024 alternatives"},
      {numbered("when linux {", limits::kDepth + 1) + "deny read any", "deeper than the limit of 64"},
      {"use 'u0'", "deeper than the limit of 64"},
      {"ceiling 'c0'", "deeper than the limit of 64"},
      {numbered("set s# = s+\n", limits::kDepth + 1) + "deny read s0\nset s65 = none",
       "deeper than the limit of 64"},
      {numbered("mode m#\n", limits::kModes + 1), "256 modes"},
      {numbered("use 'wide#'\n", 5), "64 MiB"},
      {numbered("use 'long#'\n", 5), "800000 statements"},
      {numbered("secret value '[a-z]{999}#'\n", 1100), "1000000 instructions"},
      {numbered("use 'missing#'\n", 10'000), "missing50"},
  };
  for (const auto& [policy, cause] : cases) {
    scratch.write("ws/policy.dsh", policy);
    check_refused(scratch, "dshc check policy.dsh", cause);
  }
  // The longest chain of ceilings that is allowed must compile within the limit on processor time: the work
  // may grow only in proportion to the length of the chain.
  for (std::size_t depth = 0; depth < limits::kDepth; ++depth)
    scratch.write("ws/d" + std::to_string(depth),
                  kBase + (depth == 0 ? "" : "ceiling 'd" + std::to_string(depth - 1) + "'"));
  CHECK(script(scratch, "dshc compile d63 -t seatbelt -D HOME=/home/a").status == 0);
  scratch.write("ws/policy.dsh", numbered("when linux {", limits::kDepth + 1) + "deny read any");
  for (const std::string& command : policy_readers())
    check_refused(scratch, "F=policy.dsh; " + command, "limit-exceeded");
}

TEST_CASE("passing a limit does not uncover a credential that a used file defines") {
  const Scratch scratch;
  scratch.write("ws/org.dsh", "secret value 'acme_[0-9]{12}'");
  for (const std::string number : {"0", "1", "2", "3", "4"})
    scratch.write("ws/wide" + number, "#" + std::string(limits::kFileBytes - 1, ' '));
  const std::string quoted = "\nsetenv TOKEN = 'acme_777777777777' oops\n";
  for (const std::string& policy : {"use 'org.dsh'" + quoted + numbered("allow read 'a' 'b'\n", 60),
                                    quoted + numbered("use 'missing#'\n", 60) + "use 'org.dsh'",
                                    quoted + numbered("use 'wide#'\n", 5) + "use 'org.dsh'"}) {
    scratch.write("ws/policy.dsh", policy);
    const Result result = script(scratch, "dshc check policy.dsh");
    CHECK(result.status == 1);
    CHECK_FALSE(has(result.out + result.err, "777777"));
  }
}

TEST_CASE("other tools' files and the project file have the same limits") {
  const Scratch scratch;
  const auto srt = [](const std::string& denied) {
    return R"({"network":{"allowedDomains":[],"deniedDomains":[]},"filesystem":{"allowWrite":[],"denyWrite":[],"denyRead":[")" +
           denied + "\"]}}";
  };
  const auto sbpl = [](const std::string& filters) {
    return "(version 1)(allow file-read* " + filters + ")";
  };
  const std::string deep = numbered("[", limits::kDepth + 2) + numbered("]", limits::kDepth + 2);
  const std::string many = "[" + numbered("1,", limits::kItems) + "1]";
  const std::string long_name(limits::kPatternBytes + 1, 'a');
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a.json", "{\"network\":" + deep + "}"},
      {"a.json", "{\"network\":" + many + "}"},
      {"a.json", srt(long_name)},
      {"a.toml", "a = " + deep},
      {"a.toml", "a = [\n" + numbered("1,\n", limits::kItems) + "]"},
      {"a.toml",
       "sandbox_mode = 'workspace-write'\nsandbox_workspace_write.writable_roots = ['/" + long_name + "']"},
      {"a.yaml", deep},
      {"a.yaml", many},
      {"a.yaml", "a0: &a0 [a]\n" + numbered("a+: &a+ [*a#, *a#]\n", 60)},
      {"a.sb", sbpl(numbered("(require-not ", limits::kDepth + 1))},
      {"a.sb", sbpl(numbered("(subpath \"/#\")", limits::kItems + 1))},
      {"a.sb", "(version 1)" + numbered("()", 8'000'000)},
      {"a.sb", sbpl("(subpath (string-append " + numbered("\"/" + std::string(900, 'a') + "\"", 5) + "))")},
      {"a.sb", sbpl("(regex " + numbered("(regex-quote ", 50) + "\".\"" + numbered(")", 51))},
      {"a.sb", "(version 1)(define (f0) '(" + numbered("a ", 100'000) + "))" +
                   numbered("(define (f+) (begin (f#) (f#)))", 30) + "(f30)"},
  };
  for (const auto& [name, text] : cases) {
    const std::string start = text.substr(0, 100);
    INFO(start);
    scratch.write("ws/" + name, text);
    check_refused(scratch, "dshc check " + name, "the limit");
    if (name == "a.yaml") check_refused(scratch, "dshc build " + name, "the limit");
  }
}

TEST_CASE("a full disk or a closed pipe is never taken for success") {
  const Scratch scratch;
  scratch.write("ws/p.dsh", kBase);
  scratch.write("ws/a.sb", "(version 1)(deny default)");
  for (const std::string command :
       {"compile p.dsh -t seatbelt", "check p.dsh --format json", "check p.dsh --format sarif", "show p.dsh",
        "show p.dsh --format html", "diff p.dsh p.dsh", "explain p.dsh read /usr",
        "explain p.dsh --stdin <p.dsh", "fmt - <p.dsh", "import a.sb", "checks", "completions bash", "--help",
        "verify p.dsh -t windows --emit-script"}) {
    check_refused(scratch, "dshc " + command + " >/dev/full", "No space left");
    check_refused(scratch, "rm -f gone; mkfifo gone; exec 3<>gone 4>gone 3<&-; dshc " + command + " >&4",
                  "Broken pipe");
  }
}

TEST_CASE("a write that fails leaves every file as it was") {
  if (!installed("strace")) return;
  const Scratch scratch;
  const std::string untidy = std::string(kBase) + "allow   read '/a'\n";
  scratch.write("ws/p.dsh", untidy);
  scratch.write("ws/out", "earlier");
  scratch.write("ws/dshc.yaml", "policies: [{source: p.dsh, outputs: [{target: seatbelt, path: out}]}]");
  for (const std::string command : {"compile p.dsh -t seatbelt -o out", "fmt p.dsh", "build", "init"}) {
    // The fault is injected into fsync, because a disk may accept a write and report only then that it is
    // full.
    check_refused(scratch, kTraced + "-e inject=fsync:error=ENOSPC dshc " + command, "No space left");
    CHECK(read_file(scratch / "ws/out") == "earlier");
    CHECK(read_file(scratch / "ws/p.dsh") == untidy);
    CHECK(std::distance(std::filesystem::directory_iterator(scratch / "ws"), {}) == 3);
  }
}

}  // namespace
}  // namespace test
