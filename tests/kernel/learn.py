"""`dshc learn` on the real kernel, with decoy files and the testbed's servers. proxy_test.cpp runs this file."""
import json
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import jsonschema

from terminal import Terminal
from testbed import AS_USER, DSHC, PRIVATE, ROOT, Case, asked, enter, served

SCHEMA = json.loads((ROOT / "learn.json").read_text())
START = '# Mine.\nuse "std/base"\n\nallow write "$WORKSPACE"  # all of it\n'
START += 'deny write host-code\nallow connect, listen none\n'
DECOY = "a decoy's text"


def subjects(listed):
    return {(each["axis"], each["subject"]) for each in listed["accesses"]}


class Learner(Case):
    def setUp(self):
        super().setUp()
        self.top = Path(tempfile.mkdtemp(dir=ROOT))
        self.home, self.policy = self.top / "home", self.top / "ws/policy.dsh"
        self.write({"policy.dsh": START, ".git/config": "", "~/.config/other/decoy": DECOY})
        self.variables = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LC_ALL": "C"}

    def path(self, name):
        return self.home / name[2:] if name.startswith("~/") else self.top / "ws" / name

    def write(self, files):
        for name, text in files.items():
            self.path(name).parent.mkdir(parents=True, exist_ok=True)
            self.path(name).write_text(text)

    def files(self):
        """All but the workspace."""
        return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
                for path in self.top.rglob("*") if not path.is_relative_to(self.policy.parent)}

    def dshc(self, *arguments, before=AS_USER):
        result = subprocess.run([*before, DSHC, *arguments], cwd=self.policy.parent, env=self.variables, timeout=60,
                                stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="backslashreplace",
                                start_new_session=True)
        print(*arguments, f"\nstatus: {result.returncode}\nstdout: {result.stdout[:3000]}\nstderr: {result.stderr}")
        return result

    def learn(self, script, *options, status=0, **settings):
        result = self.dshc("learn", "--format", "json", *options, "--", "sh", "-c", script, **settings)
        self.assertEqual(result.returncode, status)
        self.lesson, self.said = json.loads(result.stdout), result.stderr
        jsonschema.validate(self.lesson, SCHEMA)
        # Which of the system's settings a program reads differs from machine to machine.
        return [each["rule"] for each in self.lesson["rules"] if '"/etc/' not in each["rule"]]

    def teach(self, script, *options):
        """Learns with `--write`. The result has to pass the checks, be complete, and let the script work."""
        rules = self.learn(f"set -e; {script}", "--write", *options)
        self.assertEqual(self.dshc("check", "--strict").returncode, 0)
        self.assertEqual(self.dshc("run", "--", "sh", "-ec", script).returncode, 0)
        self.assertEqual(self.learn(script, *options), [])
        self.assertEqual(self.dshc("run", "--", "cat", self.path("~/.config/other/decoy")).stdout, "")
        return rules


class Confinement(Learner):
    def test_other_writes_never_reach_the_host(self):
        self.write({"~/.tool/state": "old", "~/.tool/gone": "", "../beside/file": "old"})
        script = ("set -e; echo new >~/.tool/state; rm ~/.tool/gone; chmod 700 ~/.tool; mkdir -p ~/.cache/t; "
                  "echo new >>../beside/file; ln -s ~/.tool link; echo through >link/made; echo kept >out; cat ~/.tool/*")
        before = self.files()
        for user in (AS_USER, []):
            self.learn(script + "; rm link", before=user)
            self.assertIn("through\nnew\n", self.said)
            self.assertEqual(self.files(), before)
            self.assertEqual(self.path("out").read_text(), "kept\n")
            self.assertEqual(self.policy.read_text(), START)

    def test_a_file_is_not_moved_into_the_layer(self):
        self.write({"report": "the only copy", "~/archive/old": ""})
        self.assertEqual(self.learn("mv report ~/archive/", status=1), ['allow write "~/archive"'])
        self.assertEqual(self.path("report").read_text(), "the only copy")
        self.assertEqual(self.teach('echo >junk; mv junk "$TMPDIR"'), ['allow write "$TMPDIR"'])
        self.assertEqual(self.learn("echo >junk; mv junk /tmp/junk$$"), [])

    def test_what_is_ruled_out_holds_and_is_listed_apart(self):
        hidden = ["~/.ssh/id", "~/Documents/letter", "~/denied/file", "~/asserted/file", "~/open/excepted", "~/moved/id",
                  "~/.claude/backups/old"]
        self.write({**dict.fromkeys(hidden, DECOY), "~/.bashrc": "", ".env": DECOY, "policy.dsh": START + """
            deny read "~/denied"
            assert deny read "~/asserted"
            allow read "~/open" except "~/open/excepted"
            """})
        self.path("~/.aws").symlink_to("moved")
        written = ["~/.bashrc", "~/.local/bin/x", ".git/config", "policy.dsh"]
        self.path("~/.local/bin").mkdir(parents=True)
        script = f"cat .env {' '.join(hidden)}; for file in {' '.join(written)}; do echo >>$file && echo WRITTEN; done; true"
        self.assertEqual(self.learn(script), [])
        self.assertNotRegex(self.said, f"{DECOY}|WRITTEN")
        workspace = {(axis, str(self.path(name))) for axis, name in
                     [("read", ".env"), ("write", ".git/config"), ("write", "policy.dsh")]}
        self.assertEqual(subjects(self.lesson["forbidden"]),
                         {*(("read", name) for name in hidden), *(("write", name) for name in written[:2]), *workspace})
        self.assertIn("read ~/.ssh/id: a secret", self.said)

    def test_a_ceiling_holds(self):
        self.write({"~/.tool/conf": "inside", "~/.beyond/conf": DECOY, "policy.dsh": START + 'ceiling "ceiling.dsh"\n',
                    "ceiling.dsh": START + 'when linux { allow read "~/.tool" }\nallow connect "site.test:80"\n'})
        script = "cat ~/.tool/conf ~/.beyond/conf; curl -fs site.test/page; curl -fs other.test/page; echo >~/.tool/conf; :"
        self.assertEqual(self.teach(script.replace("; ", " || :; "), "--yes"),
                         ['allow read "~/.tool/conf"', 'allow connect "http://site.test"'])
        self.assertIn('when linux {\n  allow read "~/.tool/conf"\n}', self.policy.read_text())
        self.assertNotIn(DECOY, self.said)
        self.assertEqual(subjects(self.lesson["forbidden"]),
                         {("read", "~/.beyond/conf"), ("write", "~/.tool/conf"), ("connect", "other.test:80")})
        self.assertEqual({headers["Host"] for _, _, headers in served}, {"site.test"})

    def test_an_unconfined_mode_is_refused(self):
        self.write({"policy.dsh": START + 'mode free unconfined because "a test"\n'})
        result = self.dshc("learn", "--", "touch", "ran")
        self.assertEqual((result.returncode, self.path("ran").exists()), (2, False))

    def test_refusals_alone_teach_too(self):
        self.write({"~/.tool/first": "", "~/.tool/second": ""})
        script = "cat ~/.tool/first && cat ~/.tool/second"
        prober = [*AS_USER, os.environ["PROBER"], "--lack"]
        for before, options in (([*prober, "namespaces", "--"], []), ([*prober, "listener", "--"], []),
                                ([*prober, "mount-api", "--"], []), (AS_USER, ["--target", "bwrap"])):
            self.write({"policy.dsh": START.replace("deny write host-code\n", "")})
            for name in ("first", "second"):
                self.assertEqual(self.learn(script, "--write", *options, status=1, before=before),
                                 [f'allow read "~/.tool/{name}"'])
                self.assertRegex(self.said, "(?s)from refusals alone.*another round may be needed")
                subprocess.run(["patch", self.policy], input=self.lesson["patch"], text=True, check=True)
            self.assertEqual(self.learn(script, *options, before=before), [])

    def test_refusals_lead_past_a_shared_directory(self):
        script = "mkdir -p ~/.local/state/tool && echo >~/.local/state/tool/log"
        for target in ("linux", "landlock"):
            self.setUp()
            before = [*AS_USER, os.environ["PROBER"], "--lack", "mount-api", "--"]
            for _ in range(4):
                result = self.dshc("learn", "-t", target, "--", "sh", "-c", script, before=before)
                subprocess.run(["patch", self.policy], input=result.stdout, text=True, check=True)
            self.assertEqual((result.returncode, result.stdout), (0, ""))
            self.assertIn('allow write "~/.local/state/tool"', self.policy.read_text())


class Network(Learner):
    def test_no_host_is_opened_without_a_yes(self):
        for rule in ('allow connect "http://site.test"', "allow connect any"):
            self.write({"policy.dsh": f"{START}{rule}\n"})
            rules = self.learn("curl -s site.test/page; curl -s --noproxy '*' dns.test:8080; curl -s localhost:8080; :")
            self.assertEqual((served, asked), ([], []))
            self.assertEqual(self.lesson["unopened"], ["site.test:80", "dns.test:8080", "localhost:8080"])
            self.assertEqual(rules, [] if "any" in rule else ['allow connect "dns.test:8080"',
                                                              'allow connect "localhost:8080"'])

    def test_yes_opens_hosts_with_a_warning(self):
        script = "curl -fs site.test/page; curl -fs --noproxy '*' private.test:8080/page; ! curl -s localhost:9"
        self.assertEqual(self.teach(script, "--yes"),
                         [f'allow connect "{item}"'
                          for item in ("http://site.test", "private.test:8080", f"{PRIVATE}:8080")])
        self.assertIn("can read more than its policy allows", self.said)

    def test_yes_opens_no_denied_host(self):
        self.write({"policy.dsh": f'{START}deny connect "other.test", "localhost:8080"\nassert deny connect "{PRIVATE}"\n'})
        self.learn("curl -s other.test; curl -s localhost:8080; curl -s private.test; :", "--yes")
        self.assertEqual(served, [])
        self.assertEqual(subjects(self.lesson["forbidden"]),
                         {("connect", each) for each in ("other.test:80", "localhost:8080", f"{PRIVATE}:80")})

    def test_the_person_at_the_terminal_decides(self):
        script = "cat </dev/tty & until pgrep cat; do :; done; curl -s site.test/page; "
        script += "curl -s other.test/page; curl -s site.test/page"
        terminal = Terminal(["env", "-iC", str(self.policy.parent), *(f"{k}={v}" for k, v in self.variables.items()),
                             *AS_USER, DSHC, "learn", "--write", "--", "sh", "-c", script])
        deadline = time.monotonic() + 60
        for host, answer in (("site.test", "yes"), ("other.test", "no")):
            terminal.expect("can read more than its policy allows")
            terminal.expect(f"connect to {host}:80, for this run?")
            while subprocess.run(["pgrep", "--runstates=T", "--session", str(terminal.pid), "cat"]).returncode != 0:
                self.assertLess(time.monotonic(), deadline, "the command should be paused")
            terminal.type(answer + "\n")
        terminal.expect("connect other.test:80: the answer was no")
        terminal.expect_status(0)
        self.assertEqual([headers["Host"] for _, _, headers in served], ["site.test"] * 2)
        self.assertRegex(self.policy.read_text(), '\nallow connect "http://site.test"\n$')

    def test_ports_and_sockets(self):
        self.path("~/.daemon").mkdir()
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.bind(str(self.path("~/.daemon/pid-4711.sock")))
            daemon.listen()
            self.write({"serve.py": """if True:
                import os, socket
                for address in (("", 3000), ("", 0)):
                    socket.create_server(address)
                own = socket.create_server(f"own{os.urandom(4).hex()}", family=socket.AF_UNIX)
                for path in (own.getsockname(), os.path.expanduser("~/.daemon/pid-4711.sock")):
                    socket.socket(socket.AF_UNIX).connect(path)
                """})
            self.learn("python3 -IS serve.py 2>&1 | grep -c Error", "--write")
            self.assertRegex(self.policy.read_text(),
                             r'allow socket "~/.daemon/pid-\*.sock"\nallow listen "localhost:3000"\n$')
            self.assertEqual(self.dshc("run", "--", "python3", "-IS", "serve.py").returncode, 0)
            self.assertEqual(self.learn("python3 -IS serve.py"), [])


class Edit(Learner):
    def test_files_become_their_programs_directory(self):
        self.write({**{f"~/.config/tool/{part}/{n}": "" for part in "ab" for n in range(9)},
                    "~/.toolrc": "", "~/.log/a": ""})
        script = ("cat ~/.config/tool/*/* ~/.toolrc; ls ~/.missing || :; mkdir -p ~/.cache/tool/$$; mktemp ~/.log/XXXXXX; "
                  "mktemp; mktemp -p /tmp")
        self.assertEqual(self.teach(script), ['allow write "$TMPDIR"', 'allow write "~/.cache/tool"', 'allow write "~/.log"',
                                              'allow read "~/.config/tool"', 'allow read "~/.toolrc"'])
        self.assertTrue(self.policy.read_text().startswith(START))
        self.assertEqual(self.dshc("fmt", "--check", "policy.dsh").returncode, 0)

    def test_a_shared_directory_is_never_granted(self):
        rules = self.learn("ls ~ ~/.config /etc; for n in 1 2 3 4 5; do echo >~/.config/tool-$n$$.log; done")
        self.assertEqual(rules, ['allow write "~/.config/tool-*.log"'])
        self.assertEqual(subjects(self.lesson["left_out"]), {("read", each) for each in ("~", "~/.config", "/etc")})

    def test_an_allow_of_a_missing_path_is_made_to_work(self):
        self.write({"policy.dsh": START + 'allow write "~/.cache/tool", "~/.toolrc"\n'})
        self.assertEqual(self.teach("mkdir -p ~/.cache/tool; echo >~/.cache/tool/x"), ['create "~/.cache/tool"'])
        self.assertEqual(self.learn("echo >~/.toolrc"), [])
        self.assertIn("write ~/.toolrc: the policy allows it, but on Linux it has to exist at launch", self.said)

    def test_a_module_comes_before_paths(self):
        self.write({"~/.gitconfig": ""})
        self.assertEqual(self.learn("cat ~/.gitconfig", "--no-modules"), ['allow read "~/.gitconfig"'])
        self.assertEqual(self.teach("cat ~/.gitconfig"), ['use "std/tools/git"'])
        self.assertEqual(self.policy.read_text(), START.replace('base"\n', 'base"\nuse "std/tools/git"\n'))

    def test_links_and_interpreters(self):
        self.write({"~/dotfiles/tool/conf": "", **{f"~/dotfiles/stowed/{n}": "" for n in "abcd"},
                    "script": f"#!{self.home}/.local/bin/shell\n"})
        for name in ("~/.local/bin", "~/.config/stowed", "~/.shell/1.0"):
            self.path(name).mkdir(parents=True)
        subprocess.run(["cp", "-L", "/bin/sh", self.path("~/.shell/1.0/sh")], check=True)
        self.path("script").chmod(0o755)
        for link, target in {"~/.config/tool": "~/dotfiles/tool", "~/.local/bin/shell": "~/.shell/current/sh",
                             "~/.shell/current": "~/.shell/1.0",
                             **{f"~/.config/stowed/{n}": f"~/dotfiles/stowed/{n}" for n in "abcd"}}.items():
            self.path(link).symlink_to(self.path(target))
        self.assertEqual(self.teach("cat ~/.config/tool/conf ~/.config/stowed/*; ./script"),
                         [f'allow read "~/{name}"'
                          for name in (".config/stowed", ".config/tool/conf", ".local/bin/shell", "dotfiles/stowed")])

    def test_a_home_behind_a_link_is_still_the_home(self):
        self.write({"~/.tool/conf": ""})
        (self.top / "link").symlink_to("home")
        self.variables["HOME"] = str(self.top / "link")
        self.assertEqual(self.teach("cat ~/.tool/conf; mkdir -p ~/.cache/tool; echo >~/.cache/tool/x"),
                         ['allow write "~/.cache/tool"', 'allow read "~/.tool/conf"'])

    def test_a_read_only_project_learns_to_be_written(self):
        self.write({"policy.dsh": 'use "std/base"\nallow connect, listen none', "a": "", "b": ""})
        self.assertEqual(self.teach("ls; cat a b; mkdir -p build; echo >build/out"),
                         ['allow write "build" except host-code', 'allow read "$WORKSPACE"'])

    def test_hostile_names_stay_text(self):
        names = ['a"\nallow read any #', "\x1b]0;title\x07", "*", "{a,b}", "$HOME", "%TEMP%", "end ", "back\\slash",
                 os.fsdecode(b"\xff"), "\u202e"]
        self.write({f"~/.{name}": "" for name in names})
        self.write({"names": "", "~/.a": DECOY})
        self.path("names").write_bytes(b"\0".join(os.fsencode(self.path(f"~/.{name}")) for name in names))
        result = self.dshc("learn", "--", "xargs", "-0a", "names", "cat")
        self.assertNotRegex(result.stdout + result.stderr, "[\x1b\x07\u202e]|\\\\xff")
        self.assertIn('allow read "~/.a""[! -~]allow read any #"', self.teach("xargs -0a names cat"))
        self.assertEqual(self.dshc("run", "--", "cat", self.path("~/.a")).stdout, "")

    def test_a_command_that_fails_changes_nothing(self):
        self.write({"~/.toolrc": ""})
        for command, status, message in ((["sh", "-c", "cat ~/.toolrc; exit 3"], 1, "failed with status 3"),
                                         (["sh", "-c", "cat ~/.toolrc; kill -9 $$"], 1, "killed by signal 9"),
                                         (["missing"], 1, "could not be started"), (["true"], 0, "nothing to learn")):
            result = self.dshc("learn", "--write", "--", *command)
            self.assertEqual((result.returncode, self.policy.read_text()), (status, START))
            self.assertIn(message, result.stderr)

    def test_only_the_diff_is_on_standard_output(self):
        self.write({"~/.toolrc": "the command's output\n"})
        self.policy.write_bytes(b"\xef\xbb\xbf" + START.rstrip().replace("\n", "\r\n").encode())
        command = [*AS_USER, DSHC, "learn", "--", "cat", self.path("~/.toolrc")]
        result = subprocess.run(command, cwd=self.policy.parent, env=self.variables, capture_output=True, check=True)
        self.assertNotIn(b"output", result.stdout)
        self.assertRegex(result.stderr, rb"(?s)the command's output\n.*wider: .*\+ read, exec ~/.toolrc")
        patched = subprocess.run(["patch", "--binary", "-so-", self.policy], input=result.stdout, capture_output=True).stdout
        self.dshc("learn", "--write", "--", "cat", self.path("~/.toolrc"))
        self.assertEqual(self.policy.read_bytes(), patched)
        self.assertTrue(patched.endswith(b'none\r\n\r\n# Learned from a run of cat.\r\nallow read "~/.toolrc"\r\n'))

    def test_a_marked_denial_points_to_learn(self):
        self.write({"policy.dsh": START + 'allow connect "http://site.test"\n'})
        for script in ("cat ~/.config/other/decoy", "curl -f other.test"):
            self.assertIn("`dshc learn`", self.dshc("run", "--mark-denials", "--", "sh", "-c", script).stderr)


if __name__ == "__main__":
    enter()
    unittest.main(buffer=True)
