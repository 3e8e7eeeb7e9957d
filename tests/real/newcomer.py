"""A user who is new to dshc: an empty home, a repository, and nothing but the commands that the docs give."""
import os
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from testbed import AS_USER, DSHC, ROOT

PROGRAMS = Path(os.environ["PROGRAMS"])


def replace_passwd():
    """Java and some agents look the home up in /etc/passwd, which each Newcomer then fills."""
    (ROOT / "passwd").touch()
    subprocess.run(["mount", "--bind", ROOT / "passwd", "/etc/passwd"], check=True)


class Newcomer(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.top = Path(tempfile.mkdtemp(dir=ROOT))
        self.home, self.workspace = self.top / "a home", self.top / "project"
        self.workspace.mkdir()
        (ROOT / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nme:x:1000:1000::{self.home}:/bin/bash\n")
        self.write({"~/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n"})
        (self.top / "bin").mkdir()
        (self.top / "bin/dshc").symlink_to(DSHC)
        self.variables = {"HOME": str(self.home), "PATH": f"{self.top}/bin:{os.environ['PATH']}", "LANG": "C.UTF-8",
                          "SHELL": "/bin/bash", "TERM": "xterm-256color"}
        self.outside("git init -q")

    def path(self, name):
        return self.home / name[2:] if name.startswith("~/") else self.workspace / name

    def write(self, files):
        for name, text in files.items():
            self.path(name).parent.mkdir(parents=True, exist_ok=True)
            self.path(name).write_text(textwrap.dedent(text))

    def put_on_path(self, *directories):
        self.variables["PATH"] = ":".join([*map(str, directories), self.variables["PATH"]])

    def attempt(self, script, *arguments):
        """Runs a script outside any sandbox, and prints what happened, for unittest to show if the test fails."""
        result = subprocess.run([*AS_USER, "sh", "-ec", script, "sh", *arguments], cwd=self.workspace, env=self.variables,
                                stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=240)
        print(f"$ {script} {' '.join(arguments)}\n{result.stdout[-3000:]}{result.stderr[-3000:]}status {result.returncode}")
        return result

    def outside(self, script, *arguments):
        result = self.attempt(script, *arguments)
        self.assertEqual(result.returncode, 0)
        return result

    def inside(self, script):
        """Runs a script under plain `dshc run`, which must have nothing to say."""
        result = self.outside('dshc run -- sh -ec "$1"', script)
        self.assertNotRegex(result.stderr, r"(?m)^dshc: |warning\[")
        return result.stdout

    def init(self, options=""):
        """Returns what `dshc init` says that it has found."""
        said = self.outside(f"dshc init {options}").stderr
        self.outside("cat policy.dsh; dshc check --strict; dshc fmt --check policy.dsh")
        return said
