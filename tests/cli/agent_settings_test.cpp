// `check`, `diff` and the gate on agents' settings. tests/real/permissions.py holds the witnesses against the
// agents.
#include "grammar/support/text.hpp"
#include "tests/cli/settings_project.hpp"

namespace test {
namespace {

constexpr const char* kClaudeFile = ".claude/settings.json";
constexpr const char* kRulesFile = ".codex/rules/default.rules";
constexpr const char* kStrictSandbox =
    R"("sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false)";

/// The allows are on line 1, and the denies on line 2.
std::string claude_rules(const std::string& allow, const std::string& deny = "",
                         const std::string& rest = "") {
  return "{\"permissions\": {\"allow\": [" + allow + "],\n\"deny\": [" + deny + "]}" +
         (rest.empty() ? "" : ",\n") + rest + "}";
}

std::string claude_hook(const std::string& command, const std::string& matcher = "Edit") {
  return R"("hooks": {"PreToolUse": [{"matcher": ")" + matcher +
         R"(", "hooks": [{"type": "command", "command": ")" + command + "\"}]}]}";
}

std::string gemini_rule(const std::string& matching, const std::string& decision, int priority) {
  return "[[rule]]\ntoolName = \"run_shell_command\"\n" + matching + "\ndecision = \"" + decision +
         "\"\npriority = " + std::to_string(priority) + "\n";
}

struct Mistake {
  std::string file;
  std::string text;
  /// A line of SettingsProject::findings().
  std::string finding;
  /// The same file without the mistake, which must then have no finding of that code.
  std::string mended;
};

std::vector<Mistake> claude_mistakes() {
  const std::string sandbox = std::string(kStrictSandbox) + "}";
  const std::string excluding = std::string(kStrictSandbox) + R"(, "excludedCommands": ["gh *"]})";
  const std::string python = R"x("Bash(python3:*)")x";
  const std::string env = R"x("Read(./.env)")x";
  const auto denying = [](const std::string& rule) { return claude_rules("", '"' + rule + '"'); };
  return {
      {kClaudeFile, claude_rules(python, env),
       R"(1 runs-any-program python3 -c 'print(open(".env").read())')", claude_rules(python, env, sandbox)},
      {kClaudeFile, claude_rules(R"x("Bash(.venv/bin/python *)")x"),
       R"(1 runs-any-program .venv/bin/python -c 'import os; os.system("id")')",
       claude_rules(R"x("Bash(.venv/bin/python -m pytest *)", "Bash(find *)")x")},
      {kClaudeFile, claude_rules(R"x("Bash(npx *)")x"), "1 runs-any-program npx -c 'id'",
       claude_rules(R"x("Bash(npx *)")x", R"x("Bash(npx -c *)", "Bash(npx tsx *)")x")},
      {kClaudeFile, claude_rules(R"x("Bash(gh *)")x", "", excluding), "3 leaves-sandbox gh x",
       claude_rules(R"x("Bash(gh status)")x", "", excluding)},
      {kClaudeFile, claude_rules(R"x("Bash(git push:*)")x", R"x("Bash(git push --force:*)")x"),
       "2 respelt-deny git push origin x --force", denying("Bash(git push --force:*)")},
      {kClaudeFile, denying("Read(~/.ssh/**)"), "2 unenforced-deny sh -c 'tail ~/.ssh/x'",
       claude_rules("", env, sandbox)},
      {kClaudeFile, denying("Write(./out/**)"), "2 ignored-rule ./out/x",
       claude_rules("", R"x("Write(./out/**)", "Edit(out/**)")x")},
      {kClaudeFile, denying("Edit(/etc/**)"), "2 ignored-rule /etc/x", denying("Edit(/docs/**)")},
      {kClaudeFile, denying("Bash(curl * | sh)"), "2 ignored-rule curl x | sh",
       denying("Bash(grep 'a|b' *)")},
      {kClaudeFile, denying("Bash(chmod :*)"), "2 ignored-rule chmod x", denying("Bash(chmod:*)")},
      {kClaudeFile, denying("bash(rm *)"), "2 ignored-rule", denying("mcp__db__*")},
      {kClaudeFile, denying("Bash(rm"), "2 rejected-setting", denying("Bash(rm)")},
      {kClaudeFile, claude_rules(R"("mcp__*")"), "1 ignored-rule", claude_rules(R"("mcp__db__*")")},
      {kClaudeFile, claude_rules(R"x("Bash(gh pr *)")x", R"x("Bash(gh *)")x"), "1 shadowed-allow gh pr x",
       claude_rules(R"x("Bash(gh *)")x", R"x("Bash(gh pr *)")x")},
      {kClaudeFile, "{" + claude_hook("uv run tools/lint.py >log/a.sh") + "}",
       "1 hook-writable tools/lint.py",
       claude_rules("", R"x("Edit(/tools/lint.py)")x", claude_hook("uv run tools/lint.py >log/a.sh"))},
      {kClaudeFile, "{" + sandbox + "," + claude_hook(R"(\"$CLAUDE_PROJECT_DIR\"/bin/fmt)") + "}",
       "1 hook-writable bin/fmt",
       "{" + sandbox + "," + claude_hook("$CLAUDE_PROJECT_DIR/.claude/hooks/fmt; npx prettier bin/a.ts") +
           "}"},
      {kClaudeFile, "{" + claude_hook("true", "mcp__db") + "}", "1 ignored-rule",
       "{" + claude_hook("true", "mcp__db__.*") + "}"},
      {kClaudeFile, "{" + claude_hook("test -e a || exit 1") + "}", "1 ignored-rule",
       "{" + claude_hook("exit 2") + "}"},
      {kClaudeFile, R"({"hooks": {"Stop": [{"command": "a"}]}})", "1 rejected-setting",
       "{" + claude_hook("a") + "}"},
      {kClaudeFile, R"({"deny": ["Bash"]})", "1 misspelt-key", denying("Bash")},
      {kClaudeFile, R"({"permissions": {"defaultMode": "auto"}})", "1 ignored-rule",
       R"({"permissions": {"defaultMode": "plan"}})"},
  };
}

std::vector<Mistake> other_mistakes() {
  const auto bash = [](const std::string& rules) {
    return R"({"permission": {"bash": {"*": "ask",)" + rules + ",}}} // é";
  };
  const std::string allow = gemini_rule("commandPrefix = 'ls'", "allow", 2);
  return {
      {kRulesFile, "\nprefix_rule([['ls', 'awk']])", R"(2 leaves-sandbox awk 'BEGIN { system("id") }')",
       "prefix_rule([['ls', 'awk']])\nfor name in ['awk']:\n  prefix_rule([name], 'prompt')"},
      {kRulesFile, "prefix_rule(['cat', '.env'], 'forbidden')", "1 respelt-deny cat ./.env",
       "prefix_rule(['cat', ['.env', './.env']], 'forbidden')"},
      {kRulesFile, "prefix_rule(['ls'],\n match = ['cat a'])", "2 rejected-setting",
       "prefix_rule(['ls'], match = ['ls -l'])"},
      {kRulesFile, "prefix_rule(['git push'], 'prompt')", "1 ignored-rule",
       "prefix_rule(['git', 'push'], 'prompt')"},
      {".codex/config.toml", "\nnetwork_access = true", "2 misspelt-key",
       "[sandbox_workspace_write]\nnetwork_access = true"},
      {".codex/config.toml", "[tui]\nsandbox_mode = 'read-only'", "2 misspelt-key",
       "sandbox_mode = 'read-only'\n[tui]"},
      {".codex/config.toml", "approval_policy = 'untrusted'", "1 rejected-setting",
       "approval_policy = 'never'"},
      {"opencode.jsonc", bash(R"("ls -R *": "deny", "ls *": "allow")"), "1 beaten-deny ls -R x",
       bash(R"("ls *": "allow", "ls -R *": "deny")")},
      {"opencode.json", R"({"permission": {"bash": {"curl *": "deny"}}})",
       R"(1 runs-any-program python3 -c 'import os; os.system("id")')",
       R"({"permission": {"bash": "allow"}})"},
      {"opencode.json",
       R"({"permission": "ask", "agent": {"a": {"permission": {"bash": {"sh *": "allow"}}}}})",
       "1 runs-any-program sh -c 'id'",
       R"({"permission": "ask", "agent": {"a": {"permission": {"edit": "allow"}}}})"},
      {"shell.toml", allow + gemini_rule("commandPrefix = 'ls -R'", "deny", 1), "8 beaten-deny ls -R x",
       allow + gemini_rule("commandPrefix = 'ls -R'", "deny", 3)},
      {"shell.toml", gemini_rule("commandRegex = '^ls'", "deny", 1), "3 ignored-rule",
       gemini_rule("commandRegex = 'ls'", "deny", 1)},
      {"shell.toml", gemini_rule("commandRegex = 'ls(?! -R)'", "allow", 1), "3 partly-read", allow},
      {".gemini/policies/a.toml", allow, "1 ignored-rule", "# No rule yet.\n"},
      {".gemini/settings.json", R"x({"tools": {"allowed": ["run_shell_command(perl)"]}})x",
       R"(1 runs-any-program perl -e 'system("id")')",
       R"x({"tools": {"sandbox": "docker", "allowed": ["run_shell_command(perl)"]}})x"},
      {".cursor/cli.json", R"x({"permissions": {"allow": ["Shell(sh)"], "deny": ["Write(a)"]}})x",
       "1 runs-any-program sh -c 'id'",
       R"x({"permissions": {"allow": ["Shell(ls)"], "deny": ["Write(a)"]}})x"},
      {".cursor/sandbox.json", R"({"type": "insecure_none"})", "1 unconfined-fallback",
       R"({"disableTmpWrite": true})"},
  };
}

TEST_CASE("each mistake in an agent's settings has its witness, and is gone once it is mended") {
  const SettingsProject project;
  for (const auto& mistakes : {claude_mistakes(), other_mistakes()}) {
    for (const Mistake& mistake : mistakes) {
      INFO(mistake.file, ":\n", mistake.text, "\nmended:\n", mistake.mended);
      CHECK(has(project.findings(mistake.file, mistake.text), mistake.finding + "\n"));
      CHECK_FALSE(has(project.findings(mistake.file, mistake.mended), mistake.finding.substr(1, 11)));
    }
  }
}

TEST_CASE_FIXTURE(SettingsProject,
                  "sound settings pass with no output, and one fault of many rules is said once") {
  write(kClaudeFile, claude_rules(R"x("Bash(git status)", "Bash(npm test *)")x", R"x("Bash(sudo *)")x"));
  const Result sound = run({"check", "--agents", "--strict"});
  CHECK(sound.status == 0);
  CHECK(sound.out.empty());
  CHECK(has(sound.err, "dshc import .claude/settings.json"));
  write("policy.dsh", kBase);
  CHECK_FALSE(has(run({"check", kClaudeFile}).err, "import"));

  std::string many;
  for (int i = 0; i < 1500; ++i) many += "\"Write(./a" + std::to_string(i) + ")\", ";
  CHECK(findings(kClaudeFile, claude_rules("", many + "\n\"Edit(/usr/**)\"")) ==
        "2 ignored-rule ./a0\n3 ignored-rule /usr/x\n");
  CHECK(has(run({"check", kClaudeFile}).out, "and 1491 more"));
}

TEST_CASE_FIXTURE(SettingsProject, "dshc's own exports pass, and say what a project's file cannot set") {
  write("policy.dsh",
        std::string(kBase) + "allow write \"$WORKSPACE\"\ndeny write \".git/{hooks,config}\"\n");
  for (const std::string target : {"srt", "claude", "codex"}) {
    const std::string file = target == "claude" ? kClaudeFile : target == "srt" ? "srt.json" : "config.toml";
    must("mkdir -p .claude; dshc compile policy.dsh -t " + target + " -o " + file);
    const Result result = run({"check", file});
    CHECK_MESSAGE(result.status == 0, result.out);
    CHECK(result.out == "");
  }
  CHECK(json::parse(read_file(scratch / "ws/.claude/settings.json"))["sandbox"]["network"]["deniedDomains"] ==
        json{"*"});
  CHECK(has(shell("echo 'allow connect \"a.test\"' >>policy.dsh; dshc compile policy.dsh -t claude -o "
                  ".claude/settings.json 2>&1")
                .out,
            "cannot set `strictAllowlist`"));
  CHECK(has(run({"check", kClaudeFile}).out, "cannot set `sandbox.network.strictAllowlist`"));
}

TEST_CASE_FIXTURE(SettingsProject,
                  "layers are taken together, and this machine's only for questions about it") {
  write(".claude/settings.local.json", claude_rules(R"x("Bash(python3 *)")x"));
  write(kClaudeFile, claude_rules("", R"x("Read(.env)")x"));
  CHECK(has(run({"check", kClaudeFile}).out,
            "settings.local.json:1:28: warning[runs-any-program]: `Read(.env)` is denied"));
  scratch.write("home/.claude/settings.json", "{" + std::string(kStrictSandbox) + "}}");
  CHECK(has(run({"check", kClaudeFile}).out, "runs-any-program"));
  CHECK_FALSE(has(run({"check", kClaudeFile, "--here"}).out, "runs-any-program"));
  CHECK(answer(kClaudeFile, {"read", ".env"}) == "denied");
  write(".claude/settings.local.json", R"({"sandbox": {"enabled": false}})");
  CHECK(has(run({"explain", kClaudeFile, "read", ".env"}).out,
            "allowed by    .claude/settings.local.json:1:25"));

  write(".codex/config.toml", "default_permissions = ':workspace'");
  write(".codex/plan.config.toml", "model = 'a'");
  CHECK(answer(".codex/plan.config.toml", {"write", "a"}) == "allowed");
  write(".codex/plan.config.toml", "sandbox_mode = 'read-only'");
  CHECK(answer(".codex/plan.config.toml", {"write", "a"}) == "denied");
  write(".codex/rules/other.rules", "prefix_rule(['sh'], 'prompt')");
  CHECK(findings(kRulesFile, "prefix_rule(['sh'])") == "1 shadowed-allow sh x\n");
}

TEST_CASE_FIXTURE(SettingsProject, "Codex follows `default_permissions`, and each other profile is a mode") {
  write("config.toml", "sandbox_mode = 'read-only'\ndefault_permissions = ':danger-full-access'");
  CHECK(answer("config.toml", {"write", "~/a"}) == "allowed");
  const std::string profiles = "default_permissions = ':read-only'\n[permissions.Fix_It]\nextends = ";
  write("config.toml", profiles + "':workspace'");
  CHECK(answer("config.toml", {"write", "a"}) == "denied");
  CHECK(answer("config.toml", {"write", "a", "--mode", "fix-it"}) == "allowed");
  CHECK(relation("config.toml", profiles + "':read-only'", profiles + "':workspace'") == "wider");
}

TEST_CASE_FIXTURE(SettingsProject, "a setting that dshc cannot model spoils only its own questions") {
  const auto srt = [](const std::string& network) {
    return R"({"filesystem": {"denyRead": ["~/a"], "allowWrite": ["../near"], "denyWrite": []},
               "network": {"allowedDomains": ["a.test"], "deniedDomains": [])" +
           network + "}}";
  };
  write("srt.json", srt(R"(, "httpProxyPort": 8080)"));
  CHECK(answer("srt.json", {"read", "~/a"}) == "denied");
  CHECK(answer("srt.json", {"write", scratch / "near/a"}) == "allowed");
  CHECK(has(run({"explain", "srt.json", "connect", "a.test:443"}).err,
            "srt.json:2:79: cannot tell, since another proxy"));
  CHECK(has(run({"import", "srt.json"}).out, "connect, listen none"));
  CHECK(has(run({"show", "srt.json"}).err, "the most that the file may allow"));
  const Result verified = run({"verify", "srt.json", "--launcher", "env"});
  CHECK(verified.status == 1);
  CHECK(has(verified.out + verified.err, "cannot tell what the file allows"));
  CHECK(relation("srt.json", srt(R"(, "httpProxyPort": 8080)"), srt(R"(,  "httpProxyPort": 8080)")) ==
        "equivalent");
  CHECK(relation("srt.json", srt(R"(, "httpProxyPort": 8080)"), srt(R"(, "httpProxyPort": 8081)")) ==
        "incomparable");

  write(kRulesFile, "prefix_rule(['ls'])");
  CHECK(answer(kRulesFile, {"read", "a"}) == "no answer");
  CHECK(run({"import", kRulesFile}).status == 1);
  write(".cursor/sandbox.json",
        R"({"networkPolicy": {"allow": ["*.a.test", "b*.test"], "deny": ["no.a.test"]}})");
  for (const auto& [host, expected] :
       {std::pair{"b.a.test:443", "allowed"}, {"no.a.test:443", "denied"}, {"bb.test:443", "no answer"}})
    CHECK(answer(".cursor/sandbox.json", {"connect", host}) == expected);
  CHECK(answer(".cursor/sandbox.json", {"write", ".git/hooks/a"}) == "denied");
}

TEST_CASE_FIXTURE(SettingsProject, "a file that is not a tool's settings is neither read nor found") {
  for (const auto& each : std::map<std::string, std::string>{
           {"Cargo.toml", "[features]\ndefault = []\n[profile.release]\nlto = true"},
           {".cargo/config.toml", "[build]\njobs = 1"},
           {"manifest.json", R"({"permissions": ["tabs"], "sandbox": {"pages": []}})"},
           {".vscode/settings.json", R"({"editor.tabSize": 2,})"},
           {".claude/launch.json", R"({"version": 1})"},
           {"playbook.yml", "- hosts: all\n"},
           {"nono.jsonc", R"({"meta": {}, "filesystem": {"allowRead": []}})"}}) {
    write(each.first, each.second);
    CHECK_MESSAGE(run({"check", each.first}).status == 2, each.first);
  }
  write("game.sb", "TextWindow.WriteLine(1)");
  write("node_modules/a/.claude/settings.json", "{");
  CHECK(has(run({"check", "--agents", "."}).err, "no policy and no agent's settings found"));

  write("policy.dsh", kBase);
  write("sub/opencode.json", "{\n\"permission\": 1,,}");
  CHECK(run({"check", "."}).status == 0);
  CHECK(has(run({"check", "--agents", "."}).out, "sub/opencode.json:2:17: error[invalid-settings]"));
}

TEST_CASE_FIXTURE(SettingsProject, "a malformed file of rules gets a line and a column") {
  for (const auto& [text, place] : {std::pair{"prefix_rule(['a'],\n decision = 'deny')", ":2:13: "},
                                    {"prefix_rule(['a])\n", ":1:14: "},
                                    {"\ndef f(): pass", ":2:1: "},
                                    {"prefix_rule(pattern = missing)", ":1:23: "},
                                    {"prefix_rule(['a'], decison = 'allow')", ":1:20: "}}) {
    write(kRulesFile, text);
    const Result result = run({"check", kRulesFile});
    CHECK(result.status == 1);
    CHECK(has(result.out, std::string("default.rules") + place + "error[invalid-settings]"));
  }
  std::string doubling = "a = ['x']\n";
  for (int i = 0; i < 40; ++i) doubling += "a = a + a\n";
  CHECK(has(findings(kRulesFile, doubling), "limit-exceeded"));
}

TEST_CASE_FIXTURE(SettingsProject, "dshc.yaml accepts a finding for one rule, with a reason") {
  write(kClaudeFile, claude_rules("\"Bash(python3 *)\",\n\"Bash(perl *)\""));
  const auto accepting = [&](const std::string& entry) {
    write("dshc.yaml", "accept:\n  - {file: .claude/settings.json, " + entry + "}\n");
    return run({"check", kClaudeFile, "--strict"});
  };
  const Result one = accepting("code: runs-any-program, rule: python3, because: a container");
  CHECK(one.status == 1);
  CHECK(has(one.out, "settings.json:2:1: warning[runs-any-program]"));
  CHECK(has(one.out, "dshc.yaml:2:41: accepted[runs-any-program]: a container"));
  CHECK(accepting("code: runs-any-program, because: a container").status == 0);
  const json report = json::parse(run({"check", kClaudeFile, "--format", "json"}).out);
  check_schema("check", json::array({report}));
  CHECK(report["accepted"][0]["because"] == "a container");
  CHECK(has(accepting("code: hook-writable, because: old").out, "dshc.yaml:2:41: warning[ineffective-rule]"));
  CHECK(has(accepting("code: runs-any-program, because: ' '").out, "error[empty-reason]"));
  CHECK(has(accepting("code: invalid-settings, because: a").out, "error[not-acceptable]"));
}

TEST_CASE_FIXTURE(SettingsProject, "no report repeats a credential or a control character from a rule") {
  const std::string token = "ghp_" + std::string(30, 'a');
  write(kClaudeFile,
        claude_rules("", "\"Bash(a | b)\",\n\"Bash(a " + token + " | b)\",\n\"Bash(\\u001b[2J | b)\""));
  for (const char* format : {"text", "json", "sarif", "github"}) {
    const std::string out = run({"check", kClaudeFile, "--format", format}).out;
    CHECK(has(out, "ignored-rule"));
    CHECK_FALSE(has(out, token));
    CHECK_FALSE(has(out, "\x1b"));
  }
}

TEST_CASE_FIXTURE(SettingsProject, "a password is hidden however many others come before it") {
  std::string others;
  for (int count = 0; count < 2000; ++count) others += " token=another";
  write(kClaudeFile, claude_rules("\"Bash(a" + others + ")\"", R"x("Bash(password=decoy-word a | b)")x"));
  const std::string out = run({"check", kClaudeFile}).out;
  CHECK(has(out, "password="));
  CHECK_FALSE(has(out, "decoy-word"));
}

TEST_CASE_FIXTURE(SettingsProject, "following the help for a readable secret ends in settings that pass") {
  write(kClaudeFile, std::string("{") + kStrictSandbox + "}}");
  const std::string command = "dshc compile policy.dsh -t claude";
  REQUIRE(has(run({"check", kClaudeFile}).out, "after `dshc init`, `" + command + "`"));
  const std::string acceptance = "accept dropped-rule on claude because \"...\"";
  REQUIRE(has(shell("dshc init && " + command + " 2>&1").out, "help: " + acceptance));
  write("policy.dsh", read_file(scratch / "ws/policy.dsh") +
                          dshc::replaced(acceptance, "...", "no nested repositories") + "\n");
  must(command + " >" + kClaudeFile);
  const Result result = run({"check", kClaudeFile});
  CHECK_MESSAGE(result.status == 0, result.out);
}

TEST_CASE_FIXTURE(SettingsProject, "diff compares rules on calls, and what else runs unconfined") {
  const std::string git = R"x("Bash(git *)")x";
  const std::string push = R"x("Bash(git push *)")x";
  const std::string base = claude_rules(git, push);
  CHECK(relation(kClaudeFile, base, claude_rules(R"x("Bash(git:*)", "Bash(git log)")x", push)) ==
        "equivalent");
  CHECK(relation(kClaudeFile, base, claude_rules(R"x("Bash(git log *)")x", push)) == "narrower");
  CHECK(relation(kClaudeFile, base, claude_rules(git, R"x("Bash(git push -f *)")x")) == "wider");
  check_schema(
      "diff",
      json::array({json::parse(
          run({"diff", "old/.claude/settings.json", "new/.claude/settings.json", "--format", "json"}).out)}));
  CHECK(relation(kClaudeFile, base, claude_rules(git, push, claude_hook("./a"))) == "incomparable");
  CHECK(relation(kClaudeFile, claude_rules("", R"x("Read(.env)")x"),
                 claude_rules("", R"x("Read(./.env)")x")) == "wider");
  CHECK(relation(kClaudeFile, claude_rules("", R"x("Read([ab])")x"), claude_rules("", R"x("Read([a])")x")) !=
        "equivalent");
  CHECK(relation("opencode.json", R"({"permission": {"bash": {"a *": "allow", "a b": "deny"}}})",
                 R"({"permission": {"bash": {"a b": "deny", "a *": "allow"}}})") == "wider");
  CHECK(relation("a.toml", gemini_rule("commandRegex = 'a'", "allow", 1),
                 gemini_rule("commandRegex = 'a|b'", "allow", 1)) == "incomparable");
}

TEST_CASE_FIXTURE(SettingsProject, "a harness's row that takes its keys from another is refused") {
  CHECK(has(findings("cordis.yml", "- id: sandbox-policy\n- <<: {id: sandbox-policy, disabled: true}\n"),
            "2 unsupported-setting"));
}

TEST_CASE_FIXTURE(SettingsProject,
                  "a change to a setting that dshc does not model is a gain, unless it is plainly harmless") {
  CHECK(relation(kClaudeFile, R"({"model": "a"})", R"({"model": "b", "theme": "dark"})") == "equivalent");
  CHECK(relation(".gemini/settings.json", R"({"context": {"fileName": "a"}})",
                 R"({"context": {"fileName": "a", "includeDirectories": ["/"]}})") != "equivalent");
  CHECK(relation(".gemini/settings.json", R"({"context": {"fileName": "a"}})",
                 R"({"context": {"fileName": "b"}})") == "equivalent");
  const auto long_deny = [](const char* end) {
    return R"({"permissions": {"deny": ["Read(./)" + std::string(220, 'a') + end + R"x()"]}})x";
  };
  CHECK(relation(kClaudeFile, long_deny("[ab]"), long_deny("[ac]")) != "equivalent");
  CHECK(relation("opencode.json", R"({"agent": {"a": {"model": "a"}}})",
                 R"({"agent": {"a": {"model": "b"}}})") == "equivalent");
  const auto sandbox = [](const std::string& table, const std::string& settings) {
    return R"({"sandbox": {"enabled": true, ")" + table + "\": {" + settings + "}}}";
  };
  const std::string profile = "default_permissions = 'a'\n[permissions.a.network]\nenabled = true\n";
  CHECK(relation(".codex/config.toml", profile, dshc::replaced(profile, "true", "false")) == "narrower");
  const std::string srt = R"({"filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
                              "network": {"allowedDomains": [], "deniedDomains": []})";
  for (const auto& change : std::vector<std::array<std::string, 3>>{
           {kClaudeFile, R"({"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}})", "{}"},
           {kClaudeFile, R"({"permissions": {"defaultMode": "plan"}})", "{}"},
           {kClaudeFile, claude_rules(R"x("Bash(find *)")x"),
            claude_rules(R"x("Bash(find *)", "Bash(find . -delete)")x")},
           {kClaudeFile, claude_rules(R"x("WebFetch(domain:a.*)")x"),
            claude_rules(R"x("WebFetch(domain:a.*)", "WebFetch(domain:a.b.c)")x")},
           {".gemini/settings.json", R"({"tools": {"core": ["read_file"]}})", "{}"},
           {".codex/config.toml", "web_search = 'disabled'", "web_search = 'live'"},
           {"opencode.json", "{}", R"({"agent": {"plan": {"permission": {"edit": "allow"}}}})"},
           {"opencode.json", R"({"agent": {"a": {"mode": "subagent"}}})",
            R"({"agent": {"a": {"mode": "primary"}}})"},
           {"opencode.json", R"({"mcp": {"a": {"command": ["a, b"]}}})",
            R"({"mcp": {"a": {"command": ["a", "b"]}}})"},
           {"opencode.json", R"({"permission": {"bash": "{env:A}"}})",
            R"({"permission": {"bash": "allow"}})"},
           {".cursor/sandbox.json", "{}", R"({"enableSharedBuildCache": true})"},
           {".cursor/cli.json", R"({"permissions": {}})", R"({"permissions": {"trustAll": true}})"},
           {kClaudeFile, sandbox("network", ""), sandbox("network", R"("trustGitOverSsh": true)")},
           {kClaudeFile, sandbox("credentials", ""),
            sandbox("credentials", R"("allowPlaintextInject": true)")},
           {kClaudeFile, sandbox("credentials", R"("envVars": [{"name": "A", "mode": "deny"}])"),
            sandbox("credentials", R"("envVars": [{"name": "A", "mode": "mask"}])")},
           {".codex/config.toml", profile, profile + "allow_upstream_proxy = true"},
           {".codex/config.toml", "sandbox_mode = 'read-only'",
            "sandbox_mode = 'read-only'\nshell_environment_policy.experimental_use_profile = true"},
           {"srt.json", srt + "}", srt + R"(, "enableWeakerNestedSandbox": true})"},
           {"a.toml", gemini_rule("commandRegex = 'a'", "allow", 1),
            gemini_rule("argsPattern = 'a'", "allow", 1)}}) {
    const std::string result = relation(change[0], change[1], change[2]);
    INFO(change[1], " to ", change[2]);
    CHECK((result == "wider" || result == "incomparable"));
  }
  CHECK(relation(kClaudeFile, "{}", R"({"env": {"DB_PASSWORD": "decoy-word"}})") == "incomparable");
  CHECK_FALSE(has(run({"diff", "old/.claude/settings.json", "new/.claude/settings.json"}).out, "decoy-word"));
}

TEST_CASE_FIXTURE(SettingsProject, "the gate judges settings with their committed layers") {
  if (!installed("git")) return;
  write(kClaudeFile, claude_rules("", R"x("Bash(sudo *)")x", std::string(kStrictSandbox) + "}"));
  write("linked/rules/a.rules", "prefix_rule(['ls'])");
  must("ln -s linked .codex; git init -q; git add -A; git commit -qm base; git tag base");
  const auto gate = [&](const std::string& change) {
    return shell("git reset -q --hard; git clean -qfdx; " + change + "; dshc diff --base base --agents");
  };
  const std::string turn_off = R"(echo '{"sandbox": {"enabled": false}}' >.claude/settings.local.json)";
  CHECK(gate("sed -i 's/sudo /sudo/' .claude/settings.json").status == 0);
  CHECK(has(gate("sed -i 's/sudo /sudo rm /' .claude/settings.json").out, "+ tool Bash: sudo"));
  CHECK(has(gate("sed -i s/ls/sh/ linked/rules/a.rules").out, "+ tool command: sh"));
  CHECK(has(shell("dshc check --agents").out, ".codex/rules/a.rules:1:13: warning[leaves-sandbox]"));
  CHECK(has(gate(turn_off).out, "+ read"));
  CHECK(has(gate("rm .claude/settings.json").out, "these settings are gone"));
  CHECK(gate(turn_off + "; echo settings.local.json >.gitignore").status == 0);
}

}  // namespace
}  // namespace test
