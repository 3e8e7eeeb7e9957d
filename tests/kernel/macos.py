"""dshc as it is built for macOS, with stand-ins for the programs of a Mac. macos_test.cpp runs this file.

The usual stand-in for sandbox-exec confines nothing. It records the profile, of which `dshc explain` is then asked.
"""
import json
import os
import signal
import socket
import subprocess
import sys
import time
import unittest
from pathlib import Path

import terminal
from testbed import BASE, DSHC, ROOT, Case, Server, Site, certified, enter, serve_tls, served

USER_TEMPORARY = Path("/private/var/folders/T")
PROFILE, PARAMETERS = ROOT / "profile.sb", ROOT / "parameters"
RECORDER = f""": >{PARAMETERS}
while [ "$1" != -- ]; do
  if [ "$1" = -p ]; then printf '; Made by dshc.\\n%s' "$2" >{PROFILE}; else echo "$2" >>{PARAMETERS}; fi
  shift 2
done
shift
exec "$@"
"""
# Enforces the policy in enforced.dsh with Linux's sandbox, in place of the profile.
ENFORCER = f"""defines=
while [ "$1" = -D ]; do case $2 in [A-Z]*) defines="$defines -D $2" ;; esac; shift 2; done
shift 2
exec /usr/bin/dshc-for-linux run -q {ROOT}/enforced.dsh $defines "$@"
"""
# Prints the messages in the file `denials` as the unified log would, with the profile's own marker for TAG.
LOG = f"""echo "$@" >{ROOT}/log-arguments
echo 'Filtering the log data'
sed "s|TAG|$(sed -n 's/^(define denial-marker "\\(.*\\)")$/\\1/p' {PROFILE})|" {ROOT}/denials
"""


def stand_in(name, script):
    program = Path("/usr/bin", name)
    program.write_text("#!/bin/sh\n" + script)
    program.chmod(0o755)


def dshc(*arguments):
    result = subprocess.run([DSHC, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120)
    print(f"dshc {arguments}\nstatus: {result.returncode}\nstdout: {result.stdout}\nstderr: {result.stderr}")
    return result


def profile_allows(axis, subject):
    return {0: True, 1: False}[dshc("explain", PROFILE, axis, subject).returncode]


def ends_soon(pid):
    for _ in range(1000):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.01)
    return False


class OnMac(Case):
    def setUp(self):
        super().setUp()
        stand_in("sandbox-exec", RECORDER)
        stand_in("log", LOG)
        (ROOT / "denials").write_text("")

    def assert_not_run(self, result, reason):
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertIn(reason, result.stderr)


class Launching(OnMac):
    def test_a_harness_can_tell_the_endings_apart(self):
        (ROOT / "policy.dsh").write_text(BASE)
        for command, cause, status in [("sh -c 'exit 137'", "exit", 137), ("sh -c 'kill -9 $$'", "signal", 137),
                                       ("missing", "not-executed", 127),
                                       ("sh -c 'sleep 600 & kill -TSTP $$'", "time-limit", 124)]:
            result = subprocess.run(f"{DSHC} run ../policy.dsh --time-limit 2 --status-fd 3 -- {command} 3>../status",
                                    shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
            self.assertEqual((self.events("status")[-1]["cause"], result.returncode), (cause, status))

    def test_git_and_cc_work_under_the_policy_of_init(self):
        script = """set -e; mkdir ../fresh; cd ../fresh; git init -q; dshc init 2>/dev/null
            echo 'int main(void) { return 7; }' >a.c
            dshc run -q policy.dsh -- sh -c 'git add a.c; git -c user.name=t -c user.email=t@example.com commit -qm m
                cc a.c -o "$TMPDIR/a"; exec "$TMPDIR/a"'"""
        self.assertEqual(subprocess.run(["sh", "-c", script]).returncode, 7)
        self.assertTrue(profile_allows("write", f"{ROOT}/fresh/.git/index"))
        self.assertFalse(profile_allows("write", f"{ROOT}/fresh/.git/hooks/pre-commit"))
        self.assertFalse(profile_allows("write", f"{ROOT}/fresh/policy.dsh"))
        self.assertFalse(profile_allows("read", "/Users/u/.ssh/id_rsa"))
        self.assertTrue(profile_allows("exec", DSHC))

    def test_the_status_is_the_commands_even_if_sandbox_exec_has_the_same(self):
        for status in (0, 3, 65, 71, 134):
            self.assertEqual(self.inside("", f"exit {status}").returncode, status)
        self.assertEqual(self.inside("", "kill -TERM $$").returncode, 143)
        Path("plain").write_text("")
        self.assertEqual(dshc("run", ROOT / "policy.dsh", "--", "./plain").returncode, 126)
        self.assertEqual(dshc("run", ROOT / "policy.dsh", "--", "no-such-program").returncode, 127)

    def test_a_sandbox_that_does_not_start_is_status_125_with_the_reason(self):
        for script, reason in (("echo 'sandbox-exec: unbound variable' >&2; exit 65", "unbound variable"),
                               ("kill -ABRT $$", "status 134"),
                               ("exit 0", "status 0"),
                               ("echo 'sandbox-exec: sandbox_apply: Operation not permitted' >&2; exit 71",
                                "itself in a sandbox")):
            stand_in("sandbox-exec", script)
            self.assert_not_run(self.inside("", "echo ran"), reason)
        Path("/usr/bin/sandbox-exec").unlink()
        self.assert_not_run(self.inside("", "echo ran"), "is missing")

    def test_what_seatbelt_cannot_enforce_is_refused(self):
        self.assert_not_run(self.inside('allow listen "localhost:8000"', "echo ran"), "network-filter")
        self.assert_not_run(self.inside("", "echo ran", ["--live"]), "is for Linux")
        self.assert_not_run(self.inside("", "echo ran", ["-t", "landlock"]), "cannot be run on target")
        self.assert_not_run(self.inside("", "echo ran", ["--os", "linux"]), "leave out `--os`")

    def test_the_command_has_a_tmpdir_of_its_own_inside_the_users(self):
        result = self.inside("", """echo $TMPDIR $TMPPREFIX $CLAUDE_CODE_TMPDIR $DIRHELPER_USER_DIR_SUFFIX
            stat -c %a "$TMPDIR"; touch "$TMPDIR/left" """)
        own = Path(result.stdout.split()[0])
        self.assertEqual(own.parent, USER_TEMPORARY)
        self.assertEqual(result.stdout, f"{own} {own}/zsh {own} {own.name}\n700\n")
        self.assertFalse(own.exists())
        self.assertTrue(profile_allows("write", own / "x"))
        self.assertFalse(profile_allows("write", USER_TEMPORARY / "xcrun_db"))

    def test_only_the_allowed_variables_and_the_standard_streams_arrive(self):
        command = self.command('setenv GREETING = "a b"', 'echo "$GREETING,$LANG,$DEPLOY_PASS,$TERM"; ls /proc/$$/fd')
        variables = {**os.environ, "LANG": "C", "DEPLOY_PASS": "decoy", "TERM": "ghp_" + "x" * 36}
        with open("/dev/null") as extra:
            os.dup2(extra.fileno(), 200)
            self.addCleanup(os.close, 200)
            output = subprocess.check_output(command, env=variables, pass_fds=[200], text=True, stderr=subprocess.DEVNULL)
        self.assertEqual(output, "a b,C,,\n0\n1\n2\n")

    def test_links_in_the_policy_are_followed_at_launch(self):
        Path("/Users/u/dotfiles/aws").mkdir(parents=True)
        Path("/Users/u/.aws").symlink_to("dotfiles/aws")
        Path("/Users/u/sdk-2").mkdir()
        Path("/Users/u/sdk").symlink_to("sdk-2")
        self.assertEqual(self.inside('allow read "~/sdk", "~/dotfiles"', "true").returncode, 0)
        self.assertTrue(profile_allows("read", "/Users/u/sdk-2/lib"))
        self.assertTrue(profile_allows("read", "/Users/u/dotfiles/vimrc"))
        self.assertFalse(profile_allows("read", "/Users/u/dotfiles/aws/credentials"))


class Processes(OnMac):
    def test_signals_and_job_control_reach_the_command_at_a_terminal(self):
        wrapper = [str(word) for word in self.command("", "", ["-q"])[:-3]]
        for part in (terminal.signals, terminal.jobs, terminal.shell, terminal.reopening):
            part(wrapper)
        self.assertRegex(PARAMETERS.read_text(), r"^terminal=/dev/pts/\d+\nown_tmpdir=1\n$")
        self.inside("", "true", ["-D", "TMPDIR=/private/tmp"])
        self.assertEqual(PARAMETERS.read_text(), "")

    def test_term_and_hup_are_passed_on(self):
        for number in (signal.SIGTERM, signal.SIGHUP):
            process = self.started(self.command("", f"trap 'exit 9' {number}; echo ready; sleep 60 & wait", ["-q"]))
            process.stdout.readline()
            process.send_signal(number)
            self.assertEqual(process.wait(20), 9)

    def test_what_the_command_leaves_running_ends_with_it_or_with_dshc(self):
        result = self.inside("", "sleep 60 >/dev/null 2>&1 & echo $!")
        self.assertTrue(ends_soon(int(result.stdout)))
        self.assertIn("[detached-process]", result.stderr)
        process = self.started(self.command("", "sleep 60 & echo $!; wait", ["-q"]))
        sleeper = int(process.stdout.readline())
        process.kill()
        self.assertTrue(ends_soon(sleeper))

    def test_escalation_asks_at_the_terminal(self):
        (ROOT / "ladder.dsh").write_text('use "std/modes"\nallow connect, listen none\n')
        output = subprocess.check_output([sys.executable, "-B", "/Users/tests/prompt.py", DSHC, ROOT / "ladder.dsh"])
        self.assertEqual(output, b"7 answers\n")


class Hosts(OnMac):
    def test_host_rules_go_through_a_proxy_whose_port_alone_is_open(self):
        result = self.inside('allow connect "site.test:80"', """echo ${http_proxy##*:}
            curl -s http://site.test/page http://other.test/page; echo "$JAVA_TOOL_OPTIONS $GIT_SSH_COMMAND" """)
        port, page, refusal, variables = result.stdout.splitlines()
        self.assertEqual(page, "the page")
        self.assertEqual(refusal, "[sandbox: connection to other.test:80 denied under default mode]")
        self.assertEqual(len(served), 1)
        self.assertIn(f"-Dhttps.proxyPort={port}", variables)
        self.assertIn(f"127.0.0.1:{port} %h %p", variables)
        for gap in ("[shared-proxy]", "[withheld-service]"):
            self.assertIn(gap, result.stderr)
        self.assertTrue(profile_allows("connect", f"localhost:{port}"))
        self.assertFalse(profile_allows("connect", "localhost:80"))
        self.assertFalse(profile_allows("connect", "site.test:80"))
        self.assertFalse(profile_allows("socket", "/var/run/mDNSResponder"))
        self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.1", int(port)))

    def test_a_credential_is_added_by_the_proxy_and_its_file_stays_closed(self):
        serve_tls(Server(("::", 443), Site), certified("site", "DNS:site.test"))
        keys = Path("keys.yaml").resolve()
        keys.write_text("API_KEY: decoy-Key0123456789")
        keys.chmod(0o600)
        rules = 'allow connect "*:443", "localhost:80"\ncredential API_KEY from "keys.yaml" for '
        result = self.inside(rules + '"https://site.test"', """echo "$SSL_CERT_FILE"
            curl -sS -H "x-api-key: $API_KEY" https://site.test/page""", SSL_CERT_FILE=str(ROOT / "authority.pem"))
        roots, page = result.stdout.split("\n", 1)
        self.assertEqual((page, served[0][2]["x-api-key"]), ("the page\n", "decoy-Key0123456789"))
        self.assertEqual([profile_allows(*each) for each in (("read", roots), ("write", roots), ("read", keys))],
                         [True, False, False])
        distrusting = self.inside(rules + '"https://site.test"',
                                  f"curl --cacert {ROOT}/authority.pem https://site.test/",
                                  SSL_CERT_FILE=str(ROOT / "authority.pem"))
        self.assertIn("has to trust $SSL_CERT_FILE", distrusting.stderr)
        self.assert_not_run(self.inside(rules + '"http://localhost"', "echo ran"), "reached without the proxy")

    def test_the_proxy_also_stands_alone(self):
        send = self.proxy('allow connect "site.test:80"')
        for host, status in (("site.test", b"200"), ("other.test", b"403")):
            self.assertEqual(send(f"CONNECT {host}:80 HTTP/1.1\r\n\r\n".encode()).recv(100).split()[1], status)


class Denials(OnMac):
    def log(self, *messages):
        (ROOT / "denials").write_text("".join(json.dumps({"eventMessage": each}) + "\n" for each in messages))

    def test_the_audit_log_has_connections_denials_and_writes(self):
        self.log("Sandbox: cat(12) deny(1) file-read-data /Users/u/.ssh/id rsa\nTAG",
                 "3 duplicate reports for Sandbox: cat(12) deny(1) file-read-data /Users/u/.ssh/id rsa\nTAG",
                 "Sandbox: pbpaste(13) deny(1) mach-lookup com.apple.pasteboard.1\nTAG",
                 "Sandbox: sh(14) deny(1) mach-lookup com.apple.diagnosticd\nTAG",
                 "Sandbox: sh(15) deny(1) file-write-create /Users/u/of-another-run\ndshc-0123456789abcdef")
        self.inside('allow connect "site.test:80"', "curl -s http://site.test/page >fetched; exit 4",
                    ["--audit", ROOT / "audit.log"])
        start, connect, key, clipboard, write, end = self.events("audit.log")
        self.assertEqual(start["target"], "seatbelt")
        self.assertEqual((connect["endpoint"], connect["allowed"]), ("site.test:80", True))
        self.assertEqual((key["axis"], key["path"]), ("read", "/Users/u/.ssh/id rsa"))
        self.assertIn("std/base", key["rule"])
        self.assertEqual((clipboard["axis"], clipboard["path"]), ("service", "com.apple.pasteboard.1"))
        self.assertEqual(write["path"], f"{ROOT}/ws/fetched")
        self.assertEqual(end["status"], 4)
        self.assertFalse(profile_allows("write", ROOT / "audit.log"))

    def test_a_failure_is_marked_with_the_denials_of_this_run(self):
        self.log("Sandbox: sh(12) deny(1) file-write-create /Users/u/new\nTAG")
        result = self.inside("", "echo own message >&2; exit 1", ["-q", "--mark-denials"])
        self.assertIn("own message\n[sandbox: file access denied under default mode]\n  write /Users/u/new: no rule",
                      result.stderr)
        first_query = (ROOT / "log-arguments").read_text()
        self.assertNotIn("[sandbox:", self.inside("", "true", ["--mark-denials"]).stderr)
        self.inside("", "false", ["--mark-denials"])
        self.assertNotEqual((ROOT / "log-arguments").read_text(), first_query)

    def test_learn_proposes_rules_for_the_denials(self):
        (ROOT / "policy.dsh").write_text(BASE)
        Path("/Users/u/.toolrc").touch()
        self.log("Sandbox: tool(12) deny(1) file-read-data /Users/u/.toolrc\nTAG",
                 "Sandbox: tool(12) deny(1) mach-lookup com.example.helper\nTAG",
                 "Sandbox: tool(12) deny(1) mach-lookup com.apple.pasteboard.1\nTAG")
        result = dshc("learn", ROOT / "policy.dsh", "--", "echo", "its output")
        self.assertTrue(result.stdout.endswith('+allow read "~/.toolrc"\n+allow service "com.example.helper"\n'))
        self.assertRegex(result.stderr, "(?s)refusals alone.*its output.*pasteboard.1: a secret.*another round")
        self.assertFalse(profile_allows("read", "/Users/u/.toolrc"))

    def test_a_log_that_cannot_be_read_is_reported_and_the_status_kept(self):
        stand_in("log", "echo 'log: Could not open local log store' >&2; exit 64")
        result = self.inside("", "echo 'touch: /Users/u/new: Operation not permitted' >&2; exit 3", ["--mark-denials"])
        self.assertEqual(result.returncode, 3)
        self.assertIn("Could not open local log store", result.stderr)
        self.assertIn("[sandbox: file access denied", result.stderr)


class Verifying(OnMac):
    def verdict(self, enforced):
        (ROOT / "verified.dsh").write_text(BASE)
        (ROOT / "enforced.dsh").write_text(enforced + 'allow env "TMPPREFIX"\n')
        result = subprocess.run([DSHC, "verify", ROOT / "verified.dsh", "--format", "json"], capture_output=True, text=True)
        report = json.loads(result.stdout)
        print(result.stderr, [check for check in report["checks"] if not check["passed"]][:10])
        return result.returncode, report

    def test_verify_runs_the_self_test_and_its_real_programs(self):
        stand_in("sandbox-exec", ENFORCER)
        status, report = self.verdict(BASE)
        self.assertEqual((status, report["verdict"], report["untried"]), (0, "verified", []))
        tried = {check["subject"] for check in report["checks"]}
        self.assertLess({"git commit", "cc", "a Python process pool", "a name look-up", "a zsh here-document"}, tried)

        status, report = self.verdict(BASE + 'deny read "/usr/include"\n')
        self.assertEqual((status, report["verdict"]), (1, "failed"))
        self.assertIn("1 of the real programs failed in the sandbox", report["reasons"])

        stand_in("sandbox-exec", RECORDER)
        self.assertEqual(self.verdict(BASE)[1]["verdict"], "failed")


if __name__ == "__main__":
    # Under nohup the commands would inherit SIGHUP as ignored, and a shell cannot trap such a signal.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    enter()
    unittest.main(buffer=True)
