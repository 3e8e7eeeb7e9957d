"""What is particular to Windows: its spellings of paths, its files and its console."""
import json
import os
import re
import shutil
import stat
import subprocess
import sys
import unittest
import urllib.parse

from commands_test import POLICY, RULES, language_server
from shipped import for_each_binary

SEATBELT = ("--target", "seatbelt")


class Windows:
    def setUp(self):
        super().setUp()
        self.write("my app/shared/rules.dsh", RULES)
        self.write("my app/policy.dsh", POLICY)
        self.top = self.binary.spelled(self.folder)

    def test_every_spelling_of_a_path_names_the_same_file(self):
        expected = self.dshc("compile", "my app/policy.dsh", *SEATBELT)
        self.assertEqual(self.dshc("compile", r"my app\policy.dsh", *SEATBELT), expected)
        whole = f"{self.top}/my app/policy.dsh"
        backslashed = whole.replace("/", "\\")
        for path in (whole, backslashed, whole[0].lower() + whole[1:], "\\\\?\\" + backslashed, backslashed[2:]):
            self.dshc("check", path)
        self.assertIn("does not expand", self.dshc("check", "my app/*.dsh", status=2))
        self.write("other.dsh", f'use "{backslashed}"\n')
        self.assertIn("the same", self.dshc("diff", "other.dsh", r".\my app\policy.dsh"))

    def test_a_path_may_be_longer_than_260_characters(self):
        deep = "/".join(["a-rather-long-name-for-a-folder"] * 9)
        self.write("dshc.yaml",
                   f"policies: [{{source: my app/policy.dsh, outputs: [{{target: seatbelt, path: {deep}/p.sb}}]}}]")
        self.dshc("build")
        self.assertIn(b"(deny default", (self.folder / deep / "p.sb").read_bytes())
        # Wine's GetFinalPathNameByHandle fails on a path this long, so there dshc cannot read the file again.
        if sys.platform == "win32":
            self.dshc("build", "--check")

    def test_a_module_is_recognised_under_another_case(self):
        self.write("my app/policy.dsh", POLICY + 'assert deny read "src"\n')
        self.assertIn("assertion-failed", self.dshc("check", "--with-users", r"MY APP\Shared\RULES.DSH", status=1))

    def test_the_gate_starts_git_and_passes_its_complaint_on(self):
        (self.folder / "my tools").mkdir()
        # dshc stands in for git, and knows none of its options.
        shutil.copy(self.binary.command[-1], self.folder / "my tools/git.exe")
        path = {"WINEPATH" if self.binary.emulator else "PATH": f"{self.top}/my tools"}
        self.assertRegex(self.dshc("diff", "--base", "HEAD", status=2, **path),
                         "`git rev-parse` failed: dshc: .*--show-toplevel")

    def test_a_project_file_may_have_backslashes(self):
        self.write("dshc.yaml", r"policies: [{source: my app\policy.dsh, outputs: [{target: seatbelt, path: a\b\p.sb}]}]")
        self.assertIn("wrote a/b/p.sb\n", self.dshc("build"))
        self.assertIn(b"(deny default", (self.folder / "a/b/p.sb").read_bytes())

    def test_an_output_that_git_has_checked_out_with_crlf_is_not_stale(self):
        self.write("dshc.yaml", "policies: [{source: my app/policy.dsh, outputs: [{target: seatbelt, path: p.sb}]}]")
        self.dshc("build")
        checked_out = (self.folder / "p.sb").read_bytes().decode().replace("\n", "\r\n")
        self.write("p.sb", checked_out)
        self.dshc("build", "--check")
        self.write("p.sb", checked_out + "(allow default)\r\n")
        self.dshc("build", "--check", status=1)

    def test_no_input_or_other_output_is_overwritten_under_another_case(self):
        self.dshc("compile", "my app/policy.dsh", *SEATBELT, "-o", r"MY APP\Policy.dsh", status=2)
        self.assertEqual((self.folder / "my app/policy.dsh").read_text(), POLICY)
        for report in ("OUT", "out."):
            self.dshc("compile", "my app/policy.dsh", *SEATBELT, "-o", "out", "--report", report, status=2)

    def test_a_file_that_cannot_be_replaced_is_left_as_it_is(self):
        self.write("p.sb", "old")
        (self.folder / "p.sb").chmod(stat.S_IREAD)
        self.assertIn("cannot write `p.sb`", self.dshc("compile", "my app/policy.dsh", *SEATBELT, "-o", "p.sb", status=2))
        self.assertEqual((self.folder / "p.sb").read_text(), "old")
        self.assertIn("create its directory", self.dshc("compile", "my app/policy.dsh", *SEATBELT, "-o", "no/p", status=2))
        self.dshc("compile", "my app/policy.dsh", *SEATBELT, "-o", "NUL")
        self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["my app", "p.sb"])

    def test_explain_takes_backslashes_and_any_case(self):
        for subject in (r"src\a.c", "SRC/A.C", f"{self.top}/my app/src".replace("/", "\\").lower()):
            self.dshc("explain", "policy.dsh", "read", subject, inside="my app")
        self.dshc("explain", "policy.dsh", "read", r"src\.ENV", inside="my app", status=1)
        self.dshc("explain", "policy.dsh", "read", r"src\.env.", inside="my app", status=2)
        self.dshc("explain", "my app/policy.dsh", "read", "my app/src", "-D", "WORKSPACE=.", status=1)
        self.dshc("explain", "my app/policy.dsh", "read", f"{self.top}/my app/src", "-D", r"WORKSPACE=.\my app")

    def short_name(self, path):
        """The name of eight and three characters that Windows also gives a file."""
        listing = subprocess.run([*self.binary.emulator, "cmd", "/c", "dir", "/x", "/a"],
                                 cwd=path.parent, env=self.binary.environment(), capture_output=True)
        found = re.search(rf"(\S+~\S+) +{re.escape(path.name)}", listing.stdout.decode(errors="replace"))
        if not found and sys.platform == "win32":
            self.skipTest("this volume makes no short names")
        return found[1]

    def test_a_short_name_does_not_get_past_a_deny(self):
        self.write("my app/src/.env.production", "")
        short = self.short_name(self.folder / "my app/src/.env.production")
        self.dshc("explain", "policy.dsh", "read", f"src/{short}", inside="my app", status=1)

    def test_another_name_for_the_workspace_does_not_get_past_a_deny(self):
        self.write("a-long-name/private/key", "decoy")
        self.write("wide.dsh", f'allow read "{self.top}", "$WORKSPACE"\ndeny read "private"\n')
        for name in ("A-LONG-NAME", self.short_name(self.folder / "a-long-name")):
            for subject, status in (("key", 1), (f"{self.top}/a-long-name/private/key", 1), ("../key", 0)):
                self.dshc("explain", "../../wide.dsh", "read", subject, "-D", f"WORKSPACE={self.top}/{name}",
                          inside="a-long-name/private", status=status)

    @unittest.skipUnless(sys.platform == "win32", "Wine has no junctions")
    def test_a_junction_is_followed(self):
        (self.folder / "my app/src").mkdir()
        (self.folder / "elsewhere").mkdir()
        subprocess.run(["cmd", "/c", "mklink", "/J", r"my app\src\out", "elsewhere"], cwd=self.folder, check=True)
        self.assertIn("elsewhere/x", self.dshc("explain", "policy.dsh", "read", "src/out/x", inside="my app", status=1))

    def test_uris_have_a_drive(self):
        self.write("my app/open.dsh", RULES)
        report = self.binary.run(self.folder, "check", f"{self.top}/my app/open.dsh", "--format", "sarif").stdout
        place = json.loads(report)["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
        self.assertEqual(place["uri"], f"file:///{self.top[:2]}{urllib.parse.quote(self.top[2:])}/my%20app/open.dsh")
        # As Visual Studio Code spells it.
        uri = f"file:///{self.top[0].lower()}%3A{urllib.parse.quote(self.top[2:])}/my%20app/policy.dsh"
        self.assertEqual(language_server(self, uri, POLICY)[1]["params"], {"uri": uri, "diagnostics": []})

    @unittest.skipIf(sys.platform == "win32", "it needs a pseudo-terminal, which Wine turns into a console")
    def test_a_console_gets_colour_and_every_character(self):
        import pty

        def shown(**variables):
            ours, theirs = pty.openpty()
            with subprocess.Popen([*self.binary.command, "check", "Zoë.dsh"], cwd=self.folder, stdin=theirs, stdout=theirs,
                                  stderr=theirs, env=self.binary.environment(TERM="xterm", **variables)):
                os.close(theirs)
                data = b""
                while b"errors" not in data:
                    data += os.read(ours, 65536)
            os.close(ours)
            return data.decode()

        self.write("Zoë.dsh", RULES)
        # This proves that dshc sends the sequences, and not how a real console shows them.
        self.assertRegex(shown(), re.escape("[31m"))
        self.assertIn("Zoë.dsh", shown())
        self.assertNotIn("[31m", shown(NO_COLOR="1"))


for_each_binary(Windows, lambda binary: binary.is_windows)
