"""The golden cases, run with the shipped binaries. golden/README.md describes the cases."""
import os
import shlex
import shutil
import socket
import subprocess
import sys

from shipped import NATIVE, ROOT, for_each_binary, scratch_folder

GOLDEN = ROOT / "golden"
STATUSES = {".ok": 0, ".refused": 1, ".failed": 2}


def fits_windows(entry):
    """Whether Wine can show an entry of tree.txt. It has no links or sockets, and Windows forbids quotes in names."""
    return " -> " not in entry and not entry.endswith("=") and '"' not in entry


def plant(root, entry):
    name, _, target = entry.partition(" -> ")
    path = root / name.rstrip("=")
    path.parent.mkdir(parents=True, exist_ok=True)
    if target:
        path.symlink_to(target)
    elif name.endswith("/"):
        path.mkdir(exist_ok=True)
    elif name.endswith("="):
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(path))
    else:
        path.write_bytes(f"{name}\n".encode())


class Golden:
    def outcome(self, binary, case, command, wanted_entry=lambda entry: True):
        """The status of `command` in a copy of the case's folder, and its output as a golden file holds it."""
        folder = scratch_folder(self.addCleanup)
        for file in case.iterdir():
            if file.is_file() and file.suffix not in STATUSES and file.name != "tree.txt":
                shutil.copy(file, folder)
        for tree in (GOLDEN / "tree.txt", case / "tree.txt") if "root" in command else ():
            for entry in tree.read_text(encoding="utf-8").splitlines() if tree.exists() else ():
                if entry and not entry.startswith("#") and wanted_entry(entry):
                    plant(folder / "root", entry)
        # The last variable keeps the shell of Git for Windows from rewriting arguments that look like paths.
        variables = binary.environment(HOME="/home/u", MSYS2_ARG_CONV_EXCL="*")
        variables.pop("TMPDIR", None)
        script = f'dshc() {{ {shlex.join(binary.command)} "$@"; }}\n{command}\n'
        (folder / "command.sh").write_bytes(script.encode())
        result = subprocess.run([shutil.which("sh"), "command.sh"], cwd=folder, env=variables, stdin=subprocess.DEVNULL,
                                capture_output=True, timeout=120)
        text = os.fsdecode(b"--- stderr\n" + result.stderr + b"--- stdout\n" + result.stdout)
        return result.returncode, text.replace(binary.spelled(folder), "/CASE")

    def check_case(self, file):
        heading, _, expected = os.fsdecode(file.read_bytes()).partition("\n")
        command, status = heading[2:], STATUSES[file.suffix]
        on_linux = self.binary.platform.system == "linux"
        if "--launcher" in command and (not on_linux or self.binary.emulator):
            self.skipTest("it starts a sandbox, which takes a real Linux kernel")
        if "--here" in command and not on_linux:
            self.skipTest("it checks a Linux machine")
        wanted_entry = fits_windows if self.binary.is_windows else lambda entry: True
        if self.binary.is_windows and "--root" in command:
            if sys.platform == "win32" or "chmod" in command:
                self.skipTest("Windows cannot hold the case's files")
            # On the part of the tree that Wine can show, the Linux binary says what to expect. Windows has no home
            # directory that could be in that tree.
            command = command.replace("--root root", "--root root -D HOME=/home/u")
            status, expected = self.outcome(NATIVE, file.parent, command, wanted_entry)
            command = command.replace("/dev/null", "NUL")
        actual_status, actual = self.outcome(self.binary, file.parent, command, wanted_entry)
        self.assertEqual(actual, expected)
        self.assertEqual(actual_status, status)


FILES = sorted(file for file in GOLDEN.rglob("*") if file.suffix in STATUSES)
assert FILES, f"{GOLDEN} holds no case"
for each in FILES:
    setattr(Golden, f"test {each.relative_to(GOLDEN).as_posix()}", lambda self, file=each: self.check_case(file))
for_each_binary(Golden)
