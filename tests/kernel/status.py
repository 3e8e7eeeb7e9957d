"""`run --status-fd` and `--time-limit`, on each back end. proxy_test.cpp runs this file."""
import json
import os
import subprocess
import unittest
from pathlib import Path

import jsonschema

from testbed import AS_USER, BASE, DSHC, ROOT, Case, enter

SCHEMA = json.loads((ROOT / "status.json").read_text())
TARGETS = ("linux", "bwrap", "landlock")


class Status(Case):
    def watch(self, command, *options, rules=""):
        """Returns dshc's status, and the events. The pipe closes only when no process has it any more."""
        (ROOT / "policy.dsh").write_text(BASE + "deny write host-code\n" + rules)
        reader, writer = os.pipe()
        with subprocess.Popen([*AS_USER, DSHC, "run", ROOT / "policy.dsh", "--status-fd", str(writer), *options, "--",
                               *(["sh", "-c", command] if isinstance(command, str) else command)], pass_fds=[writer],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              start_new_session=True) as process, open(reader) as lines:
            os.close(writer)
            events = [json.loads(line) for line in lines]
            self.output = process.stdout.read()
        print(command, options, events, self.output, sep="\n")
        for event in events:
            jsonschema.validate(event, SCHEMA)
        return process.returncode, events

    def ending(self, command, *options):
        status, events = self.watch(command, *options)
        names = [event["event"] for event in events]
        self.assertEqual([name for name in names if name not in ("gap", "denial")], ["started", "ended"])
        self.assertEqual(events[-1]["status"], status)
        return events[-1]["cause"], status, events[-1].get("signal")

    def denials(self, script, *options, **settings):
        events = self.watch(script, *options, **settings)[1]
        self.assertTrue(events[-1]["watched"])
        return {(event["axis"], event["subject"].replace(str(ROOT), "")) for event in events if event["event"] == "denial"}

    def test_tells_the_endings_apart(self):
        for target in TARGETS:
            for command, expected in [("exit 137", ("exit", 137, None)), ("kill -9 $$", ("signal", 137, 9)),
                                      ("exit 124", ("exit", 124, None)), ("no-such-program", ("exit", 127, None)),
                                      (["no-such-program"], ("not-executed", 127, None)),
                                      ("echo 'dshc: refused' >&2; exit 125", ("exit", 125, None))]:
                self.assertEqual(self.ending(command, "--target", target, "--time-limit", "600"), expected)

    def test_the_time_limit_ends_every_process(self):
        # Each of these keeps the output's pipe open, for which watch() waits.
        for target in TARGETS:
            self.assertEqual(self.ending("trap '' TERM ALRM; setsid sleep 600 & (sleep 600 &); sleep 600",
                                         "--target", target, "--time-limit", "1"), ("time-limit", 124, None))
            self.assertIn("dshc: the time limit of 1 s has ended the command", self.output)

    def test_a_command_does_not_escape_the_time_limit_by_stopping(self):
        # The second stops as a shell does, so that dshc stops with it. Neither may be woken by the deadline.
        for script in ("kill -STOP $$; echo woken",
                       """exec python3 -c 'import os; os.setpgid(0, 0); os.kill(0, 19); os.write(1, b"woken")'"""):
            self.assertEqual(self.ending(script, "--time-limit", "1"), ("time-limit", 124, None))
            self.assertNotIn("woken", self.output)

    def test_a_refusal_has_its_cause(self):
        for options, rules, words in [(["--mode", "none"], "", "none"), (["--target", "nowhere"], "", "nowhere"),
                                      ([], "allow raed", "errors"), ([], 'assert deny read "/usr"', "refused")]:
            status, events = self.watch("touch ran", *options, rules=rules)
            self.assertEqual((status, events[-1]["event"]), (125, "refused"))
            self.assertIn(words, events[-1]["message"])
            self.assertEqual([event["event"] for event in events[:-1]], ["finding"] * bool(rules))
        self.assertFalse(Path("ran").exists())

    def test_gaps_come_before_the_start_even_when_quiet(self):
        events = self.watch("true", "-q")[1]
        self.assertIn(("gap", "late-path"), [(event["event"], event.get("code")) for event in events[:-2]])

    def test_denials_are_seen_though_the_command_hides_them_and_succeeds(self):
        for name in ("home/.ssh/id_rsa", "home/.aws/config", "home/notes", "ws/.env", "outside/tool"):
            (ROOT / name).parent.mkdir(exist_ok=True)
            (ROOT / name).write_text("decoy")
        (ROOT / "outside/tool").chmod(0o755)
        script = """exec 2>/dev/null
            cat ~/.ssh/id_rsa ~/.ssh/missing .env ../home/./notes; ln -sf ~/.aws/config link; cat link
            echo >>~/.bashrc; echo >.envrc; mkdir ~/new; unlink ../outside/tool; env ../outside/tool; true"""
        for target in ("linux", "landlock"):
            self.assertEqual(self.denials(script, "--target", target), {
                ("read", "/home/.ssh/id_rsa"), ("read", "/ws/.env"), ("read", "/home/notes"), ("read", "/home/.aws/config"),
                ("write", "/home/.bashrc"), ("write", "/ws/.envrc"), ("write", "/home/new"), ("write", "/outside/tool"),
                ("exec", "/outside/tool")})
            self.assertEqual(self.denials("echo fine >allowed; cat allowed", "--target", target), set())
        self.assertFalse(self.watch("true", "--target", "bwrap")[1][-1]["watched"])

    def test_a_flood_of_attempts_does_not_hide_that_some_are_missing(self):
        flood = """if True:
            for number in range(1500):
                try: open(f"/missing/{number}" + ("/" + "x" * 200) * 15)
                except OSError: pass"""
        self.assertFalse(self.watch(["python3", "-Ic", flood])[1][-1]["watched"])

    def test_refused_connections_are_denials(self):
        self.assertLessEqual({("connect", "other.test:80"), ("connect", "six.test:*")}, self.denials(
            "curl -s http://site.test/page http://other.test/page; curl -s --noproxy '*' http://six.test/",
            rules='allow connect "site.test:80"'))

    def test_the_command_cannot_write_a_line(self):
        # Without a PID namespace, dshc is the command's great-grandparent.
        forge = """process=$$; for step in 1 2 3 4; do
                     for place in /proc/$process/fd/[3-9]*; do [ ! -e "$place" ] || echo forged >>"$place"; done
                     process=$(cut -d ' ' -f 4 /proc/$process/stat) || break
                   done 2>/dev/null; echo forged >>status; mv status moved; true"""
        for target in TARGETS:
            # Every line is valid JSON, or watch() fails.
            self.assertEqual(self.watch(forge, "--target", target)[0], 0)
            Path("status").unlink(missing_ok=True)
            script = f'{DSHC} run ../policy.dsh --status-fd 3 --target {target} -- sh -c "$0" 3>status'
            subprocess.run([*AS_USER, "sh", "-c", script, forge], stdin=subprocess.DEVNULL, capture_output=True)
            self.assertEqual([json.loads(line)["event"] for line in Path("status").open()][-1], "ended")

    def test_a_descriptor_that_the_command_could_reach_is_refused(self):
        (ROOT / "policy.dsh").write_text(BASE)
        for redirection, cause in {"": "not open", "3>&1": "standard stream", "3<../policy.dsh": "only for reading",
                                   "3<>fifo": "might open", "3>>linked": "another name"}.items():
            script = f"mkfifo fifo; touch a; ln a linked; {DSHC} run ../policy.dsh --status-fd 3 -- touch ran {redirection}"
            result = subprocess.run([*AS_USER, "sh", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True)
            self.assertEqual((result.returncode, Path("ran").exists()), (125, False))
            self.assertIn(cause, result.stderr)

    def test_nothing_runs_for_a_harness_that_has_gone(self):
        (ROOT / "policy.dsh").write_text(BASE)
        reader, writer = os.pipe()
        os.close(reader)
        result = subprocess.run([*AS_USER, DSHC, "run", "../policy.dsh", "--status-fd", str(writer), "--", "touch", "ran"],
                                pass_fds=[writer], capture_output=True)
        self.assertEqual((result.returncode, Path("ran").exists()), (125, False))


if __name__ == "__main__":
    enter()
    unittest.main(buffer=True)
