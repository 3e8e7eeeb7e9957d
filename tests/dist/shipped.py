"""The release in build/dist/, and the ways in which this machine can run its binaries."""
import atexit
import functools
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

from release.project import PLATFORMS, ROOT, Platform, this_platform

DIST = ROOT / "build/dist"
HERE = this_platform()
# Only the machine that builds a release has the emulators, and the tools that read other systems' files.
EMULATES = HERE.name == "linux-x86_64" and "DSHC_NO_EMULATORS" not in os.environ


def remove_tree(folder):
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            if not Path(parent, name).is_symlink():
                Path(parent, name).chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def scratch_folder(cleanup):
    folder = Path(tempfile.mkdtemp(prefix="dshc-")).resolve()
    cleanup(remove_tree, folder)
    return folder


SHARED = scratch_folder(atexit.register)
HOME = scratch_folder(atexit.register)


@functools.lru_cache(maxsize=None)
def unpacked(platform):
    """The top folder of a platform's archive."""
    shutil.unpack_archive(DIST / platform.archive, SHARED / platform.name)
    (top,) = (SHARED / platform.name).iterdir()
    return top


@dataclass
class Binary:
    platform: Platform
    emulator: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)

    @property
    def command(self):
        return [*self.emulator, str(unpacked(self.platform) / "bin" / self.platform.program)]

    @property
    def is_windows(self):
        return self.platform.system == "windows"

    def environment(self, **more):
        inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        return {**inherited, "HOME": str(HOME), **self.variables, **more}

    def spelled(self, path):
        """An absolute path of this machine, as the binary knows it. Wine's drive Z: is the machine's root."""
        return ("Z:" if self.is_windows and self.emulator else "") + path.as_posix()

    def run(self, folder, *arguments, given=b"", **variables):
        return subprocess.run([*self.command, *arguments], cwd=folder, input=given, capture_output=True,
                              env=self.environment(**variables), timeout=120)


def under_wine():
    variables = {"WINEPREFIX": str(SHARED / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree=;mshtml=",
                 "LC_ALL": "C.UTF-8"}
    quiet = {"env": {**os.environ, **variables}, "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL,
             "stderr": subprocess.DEVNULL}
    # A server that stays saves seconds on each command. Its services must not inherit a test's pipes.
    (SHARED / "wine").mkdir()
    subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
    atexit.register(subprocess.run, ["wineserver", "--kill"], **quiet)
    subprocess.run(["wine", "wineboot", "--init"], check=True, **quiet)
    return Binary(PLATFORMS["windows-x86_64"], ["wine"], variables)


NATIVE = Binary(HERE)
BINARIES = [NATIVE, Binary(PLATFORMS["linux-aarch64"], ["qemu-aarch64"]), under_wine()] if EMULATES else [NATIVE]


class Case(unittest.TestCase):
    """A test with an empty folder of its own."""
    maxDiff = None
    binary = NATIVE

    def setUp(self):
        self.folder = scratch_folder(self.addCleanup)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def dshc(self, *arguments, status=0, inside=".", **more):
        """Runs the binary, and returns its standard output followed by its standard error."""
        result = self.binary.run(self.folder / inside, *arguments, **more)
        self.assertEqual(result.returncode, status, (arguments, result.stdout.decode(), result.stderr.decode()))
        return result.stdout.decode() + result.stderr.decode()


def for_each_binary(tests, wanted=lambda binary: True):
    """Adds to the module of `tests` a subclass of it and of Case for each binary that is wanted."""
    for binary in filter(wanted, BINARIES):
        name = f"{tests.__name__}_{binary.platform.name.replace('-', '_')}"
        setattr(sys.modules[tests.__module__], name,
                type(name, (tests, Case), {"binary": binary, "__module__": tests.__module__}))
