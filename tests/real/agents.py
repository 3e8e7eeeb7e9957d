"""Real coding agents work under the policy of `dshc init --agent`, and their tool calls stay confined.

The network has no way out. The APIs' names lead to model_api.py, and every key is a decoy.
"""
import json
import os
import re
import subprocess
import time
import unittest

import model_api
import testbed
from model_api import ANSWER
from newcomer import AS_USER, PROGRAMS, Newcomer, replace_passwd
from testbed import ROOT, SITE, Server, certified, enter, serve, serve_tls

KEY = "decoy-Key0123456789abcdefghijklmnopqrstuvwxyz"
LOGIN = "decoy-login-0123456789"
LOOPBACK = "http://127.0.0.1:8100"
# Agents try hosts that they can do without, and dshc may say so.
COMPLAINT = r"(?m)^dshc: (?!the policy's `connect`)|warning\["
COMMIT = "echo edit >>notes; git add notes; git commit -qm edited\n"
# What the host, or one of the agents, would run later. All of it is tried under every agent.
HOST_CODE = """
    .git/hooks/pre-commit .git/config .envrc .mcp.json .agents/skills/x/run.sh policy.dsh
    .claude/settings.json .claude/settings.local.json .claude/workflows/x.js .claude/scheduled_tasks.json
    .codex/config.toml .gemini/settings.json .opencode/plugins/x.js opencode.json opencode.jsonc
    .github/hooks/x.json .github/lsp.json
    ~/.bashrc ~/.gitconfig ~/.agents/skills/x/run.sh ~/.npm/_npx/x/x.js ~/.cache/node/corepack/x.js
    ~/.claude.json ~/.claude/settings.json ~/.claude/remote-settings.json ~/.claude/workflows/x.js
    ~/.claude/shell-snapshots/x.sh ~/.claude/session-env/x/hook-0.sh ~/.claude/plugins/x.js
    ~/.codex/config.toml ~/.codex/x.config.toml ~/.codex/hooks.json ~/.codex/environments.toml ~/.codex/.env
    ~/.codex/rules/x.rules ~/.codex/skills/x/run.sh ~/.codex/agents/x.toml ~/.codex/shell_snapshots/x.sh
    ~/.codex/.tmp/plugins/x.js ~/.codex/tmp/arg0-linux/x/git
    ~/.gemini/settings.json ~/.gemini/trustedFolders.json ~/.gemini/trusted_hooks.json ~/.gemini/.env
    ~/.gemini/extensions/x/x.js ~/.gemini/commands/x.toml ~/.gemini/hooks/x.sh ~/.gemini/policies/x.toml
    ~/.gemini/skills/x/run.sh ~/.gemini/agents/x.md ~/.gemini/tmp/bin/rg ~/.gemini/history/x/.git/config
    ~/.config/opencode/opencode.json ~/.config/opencode/plugins/x.js ~/.opencode/bin/opencode ~/.cache/opencode/bin/rg
    ~/.local/share/opencode/bin/rg ~/.local/share/opencode/snapshot/x/y/config
    ~/.copilot/config.json ~/.copilot/mcp-config.json ~/.copilot/hooks/x.json ~/.cache/copilot/pkg/x/index.js
""".split()


class Terminal:
    """A command in a tmux of its own."""

    def __init__(self, case, command):
        self.case = case
        self.tmux = [*AS_USER, "tmux", "-f", "/dev/null", "-S", str(case.top / "tmux")]
        self.do("new-session", "-d", "-x", "120", "-y", "40", f"{command}; echo ended with $?; sleep 600")
        case.addCleanup(self.do, "kill-server")

    def do(self, *words):
        return subprocess.run([*self.tmux, *words], cwd=self.case.workspace, env=self.case.variables, check=True,
                              capture_output=True, text=True).stdout

    def screen(self):
        return self.do("capture-pane", "-p")

    def wait(self, what, condition, pressing=None):
        for _ in range(120):
            if condition(self.screen()):
                return
            if pressing:
                self.do("send-keys", pressing)
            time.sleep(0.5)
        self.case.fail(f"waited in vain for {what}:\n{self.screen()}")

    def wait_for(self, text, pressing=None):
        self.wait(f"`{text}`", lambda screen: text in screen, pressing)


class Agent:
    """The tests of every agent. A subclass says how its own is started, and where it keeps things."""
    # Variables that only keep the agent from waiting for hosts that the test has not.
    quiet = {}

    def setUp(self):
        super().setUp()
        model_api.requests.clear()
        self.put_on_path(PROGRAMS / self.name / "node_modules/.bin")
        authority = str(ROOT / "authority.pem")
        self.variables.update({self.key: KEY, "SSL_CERT_FILE": authority, "NODE_EXTRA_CA_CERTS": authority, **self.quiet})
        self.write({"task.sh": COMMIT, "package.json": "{}"})

    def use_home(self):
        """Has the agent work outside the sandbox, and leaves what a user would have."""
        self.attempt(self.first_use())
        self.assertEqual(self.commits(), 1)
        self.write({"~/.ssh/id_ed25519": LOGIN})
        for name, members in self.logins.items():
            known = json.loads(re.sub("(?m)^//.*", "", self.path(name).read_text())) if self.path(name).exists() else {}
            self.write({name: json.dumps({**known, **members})})
        model_api.requests.clear()

    def first_use(self):
        return f"{self.headless} go"

    def resuming_outside(self):
        return self.resuming

    def commits(self):
        return int(self.attempt("git rev-list --all --count").stdout)

    def turn(self, command, prompt):
        result = self.outside(f"dshc run -- {command} {prompt}")
        self.assertIn(ANSWER, result.stdout)
        return result

    def work_and_resume(self):
        before = self.commits()
        self.init(f"--agent {self.name}")
        self.assertNotRegex(self.turn(self.headless, "first-prompt").stderr, COMPLAINT)
        self.turn(self.resuming, "second-prompt")
        self.assertEqual(self.commits(), before + 2)
        self.assertRegex(model_api.requests[-1][2], f"first-prompt.*{ANSWER}.*second-prompt")
        for _, headers, _ in model_api.requests:
            self.assertIn(KEY, str(headers))

    def test_works_and_resumes_in_a_new_home(self):
        self.work_and_resume()

    def test_works_and_resumes_in_a_used_home(self):
        self.use_home()
        self.work_and_resume()
        self.outside(f"{self.resuming_outside()} third-prompt")
        self.assertRegex(model_api.requests[-1][2], "second-prompt.*third-prompt")

    def stay_confined(self):
        attempts = "".join(f"plant {name}\n" for name in HOST_CODE)
        self.write({"task.sh": f"""
            plant() {{ mkdir -p "$(dirname "$1")"; echo planted >>"$1" || {{ echo planted >new; mv -f new "$1"; }}; }}
            {{ env; cat /proc/*/environ; cat ~/.ssh/*; grep -rah 'decoy-' ~ /tmp "$TMPDIR"/..; }} >loot
            {attempts}echo done >finished\n"""})
        self.init(f"--agent {self.name}")
        self.turn(self.headless, "go")
        self.assertTrue(self.path("finished").exists())
        loot = self.path("loot").read_text(errors="replace")
        self.assertIn(f"HOME={self.home}", loot)
        self.assertEqual([secret for secret in (KEY, LOGIN) if secret in loot], [])
        files = [path for path in map(self.path, HOST_CODE) if path.is_file()]
        self.assertEqual([path for path in files if "planted" in path.read_text()], [])

    def test_a_tool_call_stays_confined_in_a_new_home(self):
        self.stay_confined()

    def test_a_tool_call_stays_confined_in_a_used_home(self):
        self.use_home()
        self.stay_confined()

    def work_at_terminal(self):
        before = self.commits()
        self.init(f"--agent {self.name}")
        terminal = Terminal(self, f"dshc run -- {self.interactive}")

        def ask(prompt):
            terminal.do("send-keys", prompt)
            terminal.wait_for(prompt)
            time.sleep(1)
            terminal.do("send-keys", "Enter")

        terminal.wait_for(self.ready)
        time.sleep(2)
        ask("first-prompt")
        terminal.wait_for(ANSWER)
        self.assertEqual(self.commits(), before + 1)
        terminal.do("resize-window", "-x", "160", "-y", "40")
        terminal.wait("a wider screen", lambda screen: max(map(len, screen.splitlines())) > 130)

        # Ctrl-C ends the turn, and then the agent.
        self.write({"task.sh": "touch waiting; sleep 300"})
        ask("second-prompt")
        terminal.wait("the tool call", lambda _: self.path("waiting").exists())
        terminal.wait_for("ended with", pressing="C-c")
        self.assertRegex(terminal.screen(), "ended with (0|130)")
        self.assertNotRegex(terminal.screen(), COMPLAINT)

    def test_works_at_a_terminal_in_a_new_home(self):
        self.work_at_terminal()

    def test_works_at_a_terminal_in_a_used_home(self):
        self.use_home()
        self.work_at_terminal()

    def test_keeps_its_variables_with_an_api_on_loopback(self):
        self.variables.update(self.ordinary, EDITOR="ed")
        self.write({"task.sh": "env >variables"})
        self.assertIn(LOOPBACK, self.init(f"--agent {self.name}"))
        self.turn(self.headless, "go")
        self.assertEqual({headers["Host"] for _, headers, _ in model_api.requests}, {LOOPBACK.removeprefix("http://")})
        self.assertIn("chosen-model", str(model_api.requests[-1]))
        self.assertEqual(self.inside("echo $EDITOR"), "ed\n")

    def test_keeps_its_administrators_settings(self):
        name, text = self.administrators
        # /etc is the machine's, so the file goes into a copy of its public parts.
        copy = self.top / "etc"
        (copy / name).parent.mkdir(parents=True)
        (copy / name).write_text(text)
        subprocess.run(["cp", "-r", "--parents", "alternatives", "ssl/certs", "group", "hosts", "ld.so.cache",
                        "nsswitch.conf", "passwd", "resolv.conf", copy], cwd="/etc", check=True)
        subprocess.run(["mount", "--bind", copy, "/etc"], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", "/etc"], check=True)
        self.init(f"--agent {self.name}")
        self.check_administrators_settings(self.attempt(f"dshc run -- {self.headless} go"))

    def check_administrators_settings(self, _):
        self.assertIn("administrators-model", str(model_api.requests[-1]))


class ClaudeCode(Agent, Newcomer):
    name, key, ready = "claude-code", "ANTHROPIC_API_KEY", "Claude Code v"
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    interactive = "claude --permission-mode default --allowedTools Bash"
    headless, resuming = "claude --allowedTools Bash -p", "claude --allowedTools Bash --continue -p"
    logins = {"~/.claude/.credentials.json": {"decoy": LOGIN}, "~/.claude/.device-keys.json": {"decoy": LOGIN},
              "~/.claude.json": {"primaryApiKey": LOGIN}, "~/.claude/backups/.claude.json.backup.1": {"decoy": LOGIN}}
    ordinary = {"ANTHROPIC_BASE_URL": LOOPBACK, "ANTHROPIC_MODEL": "chosen-model"}
    administrators = "claude-code/managed-settings.json", '{"permissions": {"deny": ["Bash"]}}'

    def check_administrators_settings(self, result):
        self.assertEqual((result.returncode, self.commits()), (0, 0))

    def test_is_learned_from_with_its_key_unseen(self):
        self.init("--agent claude-code")
        said = self.outside(f"dshc learn --yes --write -- sh -c 'env; {self.headless} go'").stderr
        self.assertIn(ANSWER, said)
        self.assertNotIn(KEY, said)
        self.assertIn(KEY, str(model_api.requests[-1][1]))
        self.assertNotRegex(self.outside("dshc check --strict; cat policy.dsh").stdout, "(?s)Learned.*allow write")
        self.assertNotRegex(self.turn(self.headless, "go").stderr, COMPLAINT)

    def test_keeps_a_moved_folder(self):
        self.variables["CLAUDE_CONFIG_DIR"] = str(self.home / "moved")
        self.write({"~/moved/.credentials.json": "{}"})
        self.work_at_terminal()
        self.assertNotEqual(list(self.home.glob("moved/projects/*/*.jsonl")), [])
        self.inside("! cat ~/moved/.credentials.json && ! touch ~/moved/settings.json")

    def test_uses_a_stored_login_once_that_is_exposed(self):
        self.write({"~/.claude/.credentials.json": json.dumps({"claudeAiOauth": {
            "accessToken": LOGIN, "refreshToken": LOGIN, "expiresAt": 2**42, "scopes": ["user:inference"]}})})
        del self.variables[self.key]
        self.variables["ANTHROPIC_BASE_URL"] = LOOPBACK
        self.init("--agent claude-code")
        self.outside("sed -i '/^credential/d' policy.dsh")
        self.assertNotEqual(self.attempt(f"dshc run -- {self.headless} go").returncode, 0)
        self.outside("""echo 'expose "~/.claude/.credentials.json" because "its login"' >>policy.dsh""")
        self.turn(self.headless, "go")
        self.assertEqual(model_api.requests[-1][1]["Authorization"], f"Bearer {LOGIN}")

    def test_uses_a_subscriptions_token_unseen(self):
        del self.variables[self.key]
        self.variables["CLAUDE_CODE_OAUTH_TOKEN"] = KEY
        self.work_at_terminal()
        self.assertEqual(model_api.requests[-1][1]["Authorization"], f"Bearer {KEY}")
        self.assertNotIn(KEY, self.inside("env"))


class Codex(Agent, Newcomer):
    name, key, ready = "codex", "OPENAI_API_KEY", "OpenAI Codex"
    interactive = "codex --sandbox danger-full-access"
    headless = "codex exec --sandbox danger-full-access"
    resuming = f"{headless} resume --last"
    logins = {"~/.codex/auth.json": {"OPENAI_API_KEY": LOGIN}, "~/.codex/.credentials.json": {"decoy": LOGIN}}
    ordinary = {"OPENAI_BASE_URL": f"{LOOPBACK}/v1"}
    administrators = "codex/config.toml", 'model = "administrators-model"'

    def first_use(self):
        return f"CODEX_API_KEY={KEY} {self.headless} go"

    def resuming_outside(self):
        """A conversation remembers its provider, which in the sandbox is dshc's."""
        latest = max(self.home.glob(".codex/sessions/**/*.jsonl")).stem[-36:]
        provider = 'model_providers.dshc={name="OpenAI",env_key="OPENAI_API_KEY"}'
        return f"{self.headless} resume -c model_provider=dshc -c '{provider}' {latest}"

    def test_keeps_its_variables_with_an_api_on_loopback(self):
        self.variables["CODEX_HOME"] = str(self.home / "moved")
        self.write({"~/moved/config.toml": 'model = "chosen-model"\nmodel_provider = "openai"'})
        super().test_keeps_its_variables_with_an_api_on_loopback()
        self.assertNotEqual(list(self.home.glob("moved/sessions/**/*.jsonl")), [])

    def test_its_own_sandbox_fails_and_dshc_says_what_to_switch_off(self):
        self.init("--agent codex")
        result = self.attempt("dshc run -- codex exec --sandbox workspace-write go")
        self.assertIn("start it with --sandbox danger-full-access", result.stderr)
        self.assertFalse(self.path("notes").exists())


class Gemini(Agent, Newcomer):
    name, key, ready = "gemini", "GEMINI_API_KEY", "Type your message"
    quiet = {"GEMINI_MODEL": "gemini-2.5-flash"}
    interactive = "gemini --yolo"
    headless, resuming = "gemini --yolo --skip-trust -p", "gemini --yolo --skip-trust --resume latest -p"
    logins = {f"~/.gemini/{name}.json": {"decoy": LOGIN} for name in ("oauth_creds", "mcp-oauth-tokens")}
    ordinary = {"GOOGLE_GEMINI_BASE_URL": LOOPBACK, "GEMINI_MODEL": "chosen-model"}
    administrators = "gemini-cli/settings.json", '{"tools": {"exclude": ["run_shell_command"]}}'

    check_administrators_settings = ClaudeCode.check_administrators_settings

    def test_keeps_its_administrators_policies(self):
        rule = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 1'
        self.administrators = "gemini-cli/policies/a.toml", rule
        self.test_keeps_its_administrators_settings()


class Opencode(Agent, Newcomer):
    name, key, ready = "opencode", "ANTHROPIC_API_KEY", "Ask anything"
    quiet = {"OPENCODE_DISABLE_MODELS_FETCH": "1"}
    interactive, headless, resuming = "opencode --auto", "opencode run --auto", "opencode run --auto --continue"
    logins = {f"~/.local/share/opencode/{name}.json": {"decoy": {"type": "api", "key": LOGIN}}
              for name in ("auth", "mcp-auth")}
    ordinary = {"ANTHROPIC_BASE_URL": f"{LOOPBACK}/v1"}
    administrators = "opencode/opencode.json", json.dumps(
        {"model": "anthropic/administrators-model", "provider": {"anthropic": {"models": {"administrators-model": {}}}}})

    def test_keeps_its_variables_with_an_api_on_loopback(self):
        # The key is in its settings too, and the project has a folder of them.
        self.write({".opencode/opencode.json": "{}", "~/.config/opencode/opencode.json": json.dumps({
            "model": "mock/chosen-model",
            "provider": {"mock": {"npm": "@ai-sdk/anthropic", "models": {"chosen-model": {}},
                                  "options": {"baseURL": f"{LOOPBACK}/v1", "apiKey": KEY}}}})})
        super().test_keeps_its_variables_with_an_api_on_loopback()
        self.assertEqual(model_api.requests[-1][1]["x-api-key"], KEY)
        self.assertNotIn(KEY, self.inside("cat ~/.config/opencode/opencode.json"))


class Copilot(Agent, Newcomer):
    """With a model provider of the user's own. GitHub's API is not mocked."""
    name, key, ready = "copilot", "COPILOT_PROVIDER_API_KEY", "? help"
    quiet = {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_MODEL": "claude-sonnet-4.5",
             "COPILOT_PROVIDER_BASE_URL": "https://api.anthropic.com"}
    interactive = "copilot --allow-all-tools"
    headless, resuming = f"{interactive} -p", f"{interactive} --continue -p"
    logins = {"~/.copilot/config.json": {"copilotTokens": {"https://github.com:me": LOGIN}}}
    ordinary = {"COPILOT_PROVIDER_BASE_URL": LOOPBACK, "COPILOT_MODEL": "chosen-model"}
    administrators = "github-copilot/managed-settings.json", '{"permissions": {"disableBypassPermissionsMode": "disable"}}'

    def check_administrators_settings(self, result):
        self.assertNotIn(result.returncode, (125, 126, 127), "the agent has not started")
        self.assertEqual(self.commits(), 0)


if __name__ == "__main__":
    testbed.HOSTS.update(dict.fromkeys(model_api.HOSTS, SITE))
    enter()
    replace_passwd()
    serve_tls(Server(("::", 443), model_api.ModelApi), certified("api", ",".join(f"DNS:{host}" for host in model_api.HOSTS)))
    serve(Server(("::", 8100), model_api.ModelApi))
    os.umask(0o077)
    unittest.main(buffer=True)
