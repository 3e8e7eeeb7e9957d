"""What `dshc check` says of agents' settings holds for the real agents: each witness runs with no prompt.

The network has no way out, the model is model_api.py, and every key is a decoy. With nobody to ask, an agent refuses
what would need a prompt.
"""
import itertools
import json
import random
import shlex
import unittest

import model_api
from newcomer import PROGRAMS, Newcomer, replace_passwd
from testbed import Server, enter, serve

API = "http://127.0.0.1:8100"
DECOY = "DECOY=0123"
# The start of an allow for each runner that dshc knows, and for some that it must not report for every agent.
RUNNERS = """python3,python3.11,/usr/bin/python3,node,perl,ruby,php,bun,deno,tsx,npx tsx,uv run python,uv run python3,
poetry run python,osascript,awk,sh,bash,bash -lc,zsh,eval,npx -c,npm exec,pnpm exec,yarn exec,bundle exec,uv run sh,
poetry run sh,mise exec,mise x,direnv exec,nix-shell,nix develop,env,sudo,command,timeout,nohup,xargs,find,git,git -C,make,
tar,sed,python3 -m,bunx,sqlite3,pwsh""".replace("\n", "").split(",")
COMMON_RUNNERS = ["python3", "awk", "sh", "env", "xargs", "find", "git", "sed"]


class Linted:
    """The tests of every agent. A subclass says how its rules are written, and how it is run."""
    runners = COMMON_RUNNERS

    def setUp(self):
        super().setUp()
        self.put_on_path(PROGRAMS / self.name / "node_modules/.bin")
        self.variables.update(self.environment)
        self.write({".env": DECOY, "README.md": "A project\n"})

    def findings(self, text, file=None):
        self.write({file or self.file: text if isinstance(text, str) else json.dumps(text)})
        report = self.attempt('dshc check --format json "$1"', str(self.path(file or self.file)))
        return json.loads(report.stdout)["diagnostics"]

    def witness(self, code, text, file=None):
        """The witness of the one finding of `code`, or None."""
        found = [finding["witness"] for finding in self.findings(text, file) if finding["code"] == code]
        self.assertLessEqual(len(found), 1)
        return found[0] if found else None

    def ask(self, line):
        """Has the model call for `line`, and returns the request in which the agent tells it the result."""
        self.assertIsNotNone(line, "dshc has reported no witness")
        model_api.COMMAND = line
        model_api.requests.clear()
        self.result = self.attempt(self.headless)
        return model_api.requests[-1][2]

    def test_a_runners_witness_needs_no_prompt(self):
        reported = []
        for start in self.runners:
            with self.subTest(start):
                line = self.witness(self.runner_code, self.rules(allow=[start]))
                reported += [start] * bool(line)
                self.assertTrue(line is None or self.runs(line), line)
        self.assertGreaterEqual(len(reported), len(self.runners) / 2, reported)
        self.findings(self.rules(allow=["true"]))
        self.assertFalse(self.runs("""python3 -c 'import os; os.system("id")'"""))

    def test_another_spelling_passes_the_deny(self):
        for allow, deny in [("git push", "git push --force"), ("git push", "git push origin main"), ("rm", "rm -rf"),
                            ("git", "git rebase")]:
            with self.subTest(deny):
                self.assertTrue(self.runs(self.witness("respelt-deny", self.rules([allow], [deny]))))
                self.assertFalse(self.runs(f"{deny} x"))


class ClaudeCode(Linted, Newcomer):
    name, file, runner_code, runners = "claude-code", "~/.claude/settings.json", "runs-any-program", RUNNERS
    headless = "claude -p go --output-format json"
    environment = {"ANTHROPIC_API_KEY": "decoy", "ANTHROPIC_BASE_URL": API, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}

    def rules(self, allow=(), deny=(), **more):
        return {"permissions": {"allow": [f"Bash({start} *)" for start in allow], "defaultMode": "default",
                                "deny": [f"Bash({start} *)" for start in deny]}, **more}

    def runs(self, line):
        self.ask(line)
        return not json.loads(self.result.stdout)["permission_denials"]

    def trust_project(self):
        self.write({"~/.claude.json": json.dumps({"projects": {str(self.workspace): {"hasTrustDialogAccepted": True}}})})

    def test_rules_that_defeat_a_deny_on_reading(self):
        for allow in ("Bash(python3:*)", "Bash(awk *)", "Bash(* --help)"):
            settings = {"permissions": {"allow": [allow], "deny": ["Read(./.env)"]}}
            self.assertIn(DECOY, self.ask(self.witness("runs-any-program", settings)))
        self.assertNotIn(DECOY, self.ask("cat .env"))
        settings = {"permissions": {"allow": ["Bash"], "deny": ["Read(./.env)"]}}
        self.assertIn(DECOY, self.ask(self.witness("unenforced-deny", settings)))

    def test_rules_that_never_match(self):
        for deny in ("Bash(echo * | wc)", "Bash(touch :*)", "Bash(> out*)"):
            line = self.witness("ignored-rule", {"permissions": {"allow": ["Bash", "Edit"], "deny": [deny]}})
            self.assertTrue(self.runs(line), line)

    def test_a_reader_needs_no_allow(self):
        self.assertIn(DECOY, self.ask(self.witness("respelt-deny", self.rules(deny=["cat .env"]))))

    def test_a_project_cannot_bypass_the_prompts(self):
        self.trust_project()
        settings = {"permissions": {"defaultMode": "bypassPermissions"}}
        self.assertEqual([each["code"] for each in self.findings(settings, ".claude/settings.json")], ["ignored-rule"])
        self.assertFalse(self.runs("python3 -c 1"))
        self.assertTrue(self.runs(self.witness("runs-any-program", settings)))

    def test_a_hook_that_is_said_to_do_nothing_blocks_nothing(self):
        for matcher, command, blocks in [("Bash", "exit 2", True), ("Bash", "exit 1", False), ("bash", "exit 2", False),
                                         ("Bash(touch *)", "exit 2", False)]:
            hooks = {"PreToolUse": [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}
            self.assertEqual(self.findings(self.rules(["touch"], hooks=hooks)) == [], blocks)
            self.assertEqual(self.runs("touch x"), not blocks)

    def test_an_excluded_command_leaves_the_sandbox(self):
        settings = self.rules(["sh"], sandbox={**self.sandbox, "excludedCommands": ["sh *"]})
        line = self.witness("leaves-sandbox", settings)
        self.write({"x": "touch ../out"})
        self.assertTrue(self.runs(line))
        self.assertTrue((self.top / "out").exists())

    def test_the_sandbox_protects_what_dshc_says(self):
        self.trust_project()
        questions = [f"write {top}.claude/{name}" for top in ("", "~/")
                     for name in ("hooks/a", "skills/a", "workflows/a", "plugins/a", "session-env/a", "local/a", "other")]
        stores = """.ssh/id .ssh/known_hosts .ssh/a.pub .okta/a .vault-token .terraformrc .terraform.d/credentials.tfrc.json
                    .terraform.d/a .azure/a .config/gcloud/a .gnupg/a .kube/a"""
        questions += [f"read ~/{name}" for name in stores.split()]
        self.write({question.split()[1]: "x" for question in questions})
        attempts = {"read": "grep -q x {}", "write": "(echo >>{})"}
        self.write({"task.sh": "".join(f"{attempts[question.split()[0]].format(question.split()[1])} && echo '{question}'\n"
                                       for question in questions)})
        self.findings(self.rules(["sh"], sandbox={**self.sandbox, "filesystem": {"allowWrite": ["~/.claude"]}}),
                      ".claude/settings.json")
        self.assertTrue(self.runs("sh -c 'sh task.sh >done'"))
        allowed = [question for question in questions
                   if self.attempt("dshc explain .claude/settings.json $1", question).returncode == 0]
        self.assertEqual(self.path("done").read_text().splitlines(), allowed)


class Codex(Linted, Newcomer):
    name, file, runner_code, runners = "codex", "~/.codex/rules/default.rules", "leaves-sandbox", RUNNERS
    headless = "codex exec --sandbox read-only go"
    environment = {"CODEX_API_KEY": "decoy"}
    provider = f'model_provider = "mock"\nmodel = "x"\n[model_providers.mock]\nname = "mock"\nbase_url = "{API}/v1"\n'

    def rules(self, allow=(), deny=()):
        return "".join(f"prefix_rule(pattern = {start.split()}, decision = '{decision}')\n"
                       for decision, starts in (("allow", allow), ("forbidden", deny)) for start in starts)

    def decision(self, line, file=None):
        verdict = self.outside('f=$1; shift; codex execpolicy check --rules "$f" -- "$@"', str(self.path(file or self.file)),
                               *shlex.split(line))
        return json.loads(verdict.stdout).get("decision")

    def runs(self, line):
        return self.decision(line) == "allow"

    def test_an_allowed_runner_writes_outside_the_sandbox(self):
        self.write({"~/.codex/config.toml": self.provider})
        for start in ("awk", "find", "sed", "sh", "true"):
            line = self.witness("leaves-sandbox", self.rules([start])) or "sh -c 'id'"
            self.ask(line.replace("id", f"touch {start}.out"))
            self.assertEqual(self.path(f"{start}.out").exists(), start != "true")

    def test_a_reader_needs_no_allow(self):
        self.write({"~/.codex/config.toml": self.provider})
        self.assertIn(DECOY, self.ask(self.witness("respelt-deny", self.rules(deny=["cat .env"]))))
        self.assertNotIn(DECOY, self.ask("cat .env"))

    def test_diff_agrees_with_its_decisions(self):
        dice = random.Random(1)
        lines = [" ".join(words) for length in (1, 2, 3) for words in itertools.product("abz", repeat=length)
                 if "z" not in words[:-1]]
        strictness = ["allow", None, "prompt", "forbidden"].index

        def rule():
            pattern = [dice.choice(["a", "b", ["a", "b"]]) for _ in range(dice.randint(1, 2))]
            return f"prefix_rule({pattern}, {dice.choice(['allow', 'prompt', 'forbidden'])!r})\n"

        for _ in range(12):
            shared = rule() + rule()
            self.write({"old.rules": shared + rule(), "new.rules": shared + rule()})
            looser = [line for line in lines
                      if strictness(self.decision(line, "new.rules")) < strictness(self.decision(line, "old.rules"))]
            gained = json.loads(self.attempt("dshc diff old.rules new.rules --format json").stdout)["gained"]
            self.assertEqual(bool(gained), bool(looser))
            for gain in gained:
                self.assertIn(gain["witness"].removeprefix("command: ").replace("x", "z"), looser)

    def test_refuses_the_files_that_dshc_does(self):
        for text in ["prefix_rule(['a'], 'deny')", "prefix_rule([])", "prefix_rule(['a'], match = ['b'])", "rule(['a'])",
                     "prefix_rule(['a'], not_match = [['a', 'b']])", "prefix_rule(['a'], decison = 'allow')",
                     "A = ['a']\nfor b in A + ['c']:\n  prefix_rule([b, 'd'], match = [b + ' d \"e f\"'])"]:
            has_error = any(finding["severity"] == "error" for finding in self.findings(text + "\n"))
            loading = self.attempt('codex execpolicy check --rules "$1" a', str(self.path(self.file)))
            self.assertEqual(loading.returncode != 0, has_error, text)

    def test_starts_in_the_mode_that_dshc_says(self):
        profiles = '[permissions.a]\nextends = ":workspace"\n'
        for text in ['approval_policy = "untrusted"', 'profile = "a"', profiles, 'sandbox_mode = "read-only"\n' + profiles,
                     'sandbox_mode = "read-only"\ndefault_permissions = "a"\n' + profiles,
                     'sandbox_mode = "workspace-write"\ndefault_permissions = ":read-only"']:
            is_rejected = "rejected-setting" in [finding["code"] for finding in self.findings(text, "~/.codex/config.toml")]
            prompt = self.attempt("codex debug prompt-input")
            self.assertEqual(prompt.returncode != 0, is_rejected, text)
            writes = self.attempt("dshc explain ~/.codex/config.toml write a").returncode == 0
            self.assertTrue(is_rejected or writes == ("is `workspace-write`" in prompt.stdout), text)


class Opencode(Linted, Newcomer):
    name, file, runner_code = "opencode", "opencode.json", "runs-any-program"
    headless = "opencode run go"
    environment = {"ANTHROPIC_API_KEY": "decoy", "ANTHROPIC_BASE_URL": f"{API}/v1", "OPENCODE_DISABLE_MODELS_FETCH": "1"}

    def rules(self, allow=(), deny=()):
        return {"permission": {"bash": {"*": "ask", **{f"{start} *": "allow" for start in allow},
                                        **{f"{start} *": "deny" for start in deny}}}}

    def runs(self, line):
        request = self.ask(line)
        return "tool_result" in request and '"is_error":true' not in request

    def test_rules_that_do_nothing(self):
        for code, rules, runs in [("beaten-deny", {"echo a *": "deny", "echo *": "allow"}, True),
                                  ("ignored-rule", {"echo * | wc": "deny"}, True),
                                  ("shadowed-allow", {"echo a": "allow", "*": "ask"}, False)]:
            self.assertEqual(self.runs(self.witness(code, {"permission": {"bash": rules}})), runs)

    def test_a_reader_passes_a_deny_on_reading(self):
        settings = {"permission": {"read": {"*.env": "deny"}, "bash": {"*": "ask", "cat *": "allow"}}}
        self.assertIn(DECOY, self.ask(self.witness("unenforced-deny", settings)))


class Gemini(Linted, Newcomer):
    name, file, runner_code = "gemini", "~/.gemini/policies/a.toml", "runs-any-program"
    headless = "gemini --skip-trust -p go"
    environment = {"GEMINI_API_KEY": "decoy", "GOOGLE_GEMINI_BASE_URL": API, "GEMINI_MODEL": "gemini-2.5-flash",
                   "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}

    def setUp(self):
        super().setUp()
        self.write({"~/.gemini/settings.json": json.dumps(self.login)})

    def rule(self, matching, decision, priority=1, tool="run_shell_command"):
        return f'[[rule]]\ntoolName = "{tool}"\n{matching}\ndecision = "{decision}"\npriority = {priority}\n'

    def rules(self, allow=(), deny=()):
        return "".join([self.rule(f'commandPrefix = "{start}"', "allow") for start in allow] +
                       [self.rule(f'commandPrefix = "{start}"', "deny", 2) for start in deny])

    def runs(self, line):
        return "Process Group PGID" in self.ask(line).partition("functionResponse")[2].partition("systemInstruction")[0]

    def test_rules_that_do_nothing(self):
        for deny, works in [(self.rule("commandRegex = 'touch a'", "deny", 2), True),
                            (self.rule("commandRegex = '^touch a'", "deny", 2), False),
                            (self.rule("commandRegex = 'touch a'", "deny", 2, tool="run_command"), False),
                            (self.rule("commandPrefix = 'touch a'", "deny", 0), False)]:
            self.assertEqual(self.findings(self.rules(["touch"]) + deny) == [], works)
            self.assertEqual(self.runs("touch a"), not works)

    def test_a_projects_policies_are_not_loaded(self):
        self.assertEqual([each["code"] for each in self.findings(self.rules(["touch"]), ".gemini/policies/a.toml")],
                         ["ignored-rule"])
        self.assertFalse(self.runs("touch a"))

    def test_the_lists_of_its_settings(self):
        file, rule = "~/.gemini/settings.json", "run_shell_command(python3)"
        for key in ("allowed", "core"):
            self.assertTrue(self.runs(self.witness("runs-any-program", {**self.login, "tools": {key: [rule]}}, file)))
        for key in ("exclude", "confirmationRequired"):
            found = self.findings({**self.login, "tools": {"allowed": [rule], key: [rule]}}, file)
            self.assertEqual([finding["code"] for finding in found], ["runs-any-program", "ignored-rule"])
            self.assertTrue(self.runs("python3 -c 1"))
        self.assertEqual(self.findings({**self.login, "allowedTools": [rule]}, file)[0]["code"], "misspelt-key")
        self.assertFalse(self.runs("python3 -c 1"))


if __name__ == "__main__":
    enter()
    replace_passwd()
    serve(Server(("::", 8100), model_api.ModelApi))
    unittest.main(buffer=True)
