"""Gets a dshc for this machine in the quickest way that is open; docs/install.md gives the order.

As a program, it writes the binary into a folder, for the GitHub action.
"""
from __future__ import annotations

import argparse
import contextlib
import io
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from release.project import ROOT, VERSION, Failure, this_platform
from release.published import Release, configured_release, pin_from_environment, release_from_environment
from release.wheel import files_beneath, read_wheel

PROGRAM = "dshc.exe" if sys.platform == "win32" else "dshc"


def announce(message: str) -> None:
    """Tells the user now. pip and pre-commit hide standard error unless they fail, so this writes to the terminal too."""
    print(f"dshc: {message}", file=sys.stderr, flush=True)
    if not sys.stderr.isatty():
        with contextlib.suppress(OSError), open("CON" if sys.platform == "win32" else "/dev/tty", "w") as terminal:
            print(f"dshc: {message}", file=terminal)


def output_of(*command: str | Path) -> str | None:
    """What a command prints, or None if it cannot be started or fails."""
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(result.stdout).strip()


def write_program(data: bytes, folder: Path) -> Path:
    path = folder / PROGRAM
    path.write_bytes(data)
    path.chmod(0o755)
    return path


def copy_of(program: str) -> dict[str, bytes] | None:
    """The files for installing `program`, if it is a dshc of this version that still works when it is copied."""
    # The npm package's launcher names the binary that it starts. The binary itself refuses the option.
    binary = Path(output_of(program, "--binary-path") or program)
    if not binary.is_file():
        return None
    data = binary.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        if output_of(write_program(data, Path(folder)), "--version") != f"dshc {VERSION}":
            return None
    return {f"bin/{PROGRAM}": data, **{f"share/doc/dshc/{name}": (ROOT / name).read_bytes()
                                       for name in ("LICENSE", "NOTICE.md")}}


def downloaded(release: Release) -> dict[str, bytes] | None:
    """The files of the release's wheel for this machine, or None if releases have none for it."""
    platform = this_platform()
    if platform is None:
        return None
    with zipfile.ZipFile(io.BytesIO(release.fetch(platform.wheel))) as wheel:
        return read_wheel(wheel)


def compiled(install_libraries: bool) -> dict[str, bytes]:
    announce(f"compiling version {VERSION} from source, which takes a few minutes. To avoid that, put it on PATH, "
             "or name a release in DSHC_RELEASE.")
    with tempfile.TemporaryDirectory() as scratch:
        build, prefix = Path(scratch, "build"), Path(scratch, "prefix")
        commands: list[list[str | Path]] = [
            ["cmake", "-S", ROOT, "-B", build, "-DDSHC_TESTS=OFF", "-DCMAKE_UNITY_BUILD=ON",
             *shlex.split(os.environ.get("CMAKE_ARGS", ""))],
            ["cmake", "--build", build, "--config", "Release", "--parallel", str(os.cpu_count() or 1)],
            ["cmake", "--install", build, "--config", "Release", "--prefix", prefix]]
        if install_libraries and sys.platform == "linux":
            commands.insert(0, [ROOT / "dev", "libraries"])
        try:
            for command in commands:
                subprocess.run(command, stdout=sys.stderr, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Failure(f"cannot compile dshc: {error}; install what \"From source\" in docs/install.md lists") from error
        return files_beneath(prefix)


def obtain(install_libraries: bool = False) -> dict[str, bytes]:
    """dshc's files by their path in a prefix, such as `bin/dshc`. Raises Failure.

    A binary or a release that is named but unusable is a failure, and never a reason to try the next way.
    """
    # A pinned hash asks for exactly one release, so no other binary will do.
    pinned = bool(pin_from_environment())
    for name in ("DSHC_COMPILE", "DSHC_BINARY"):
        if pinned and os.environ.get(name):
            raise Failure(f"{name} would give a binary that the release's hash does not cover; unset one of the two")
    if os.environ.get("DSHC_COMPILE"):
        return compiled(install_libraries)
    if named := os.environ.get("DSHC_BINARY"):
        if files := copy_of(named):
            return files
        raise Failure(f"DSHC_BINARY is {named}, which is not a working dshc {VERSION}; name one that is, or unset it")
    release = release_from_environment()
    if release is None and not pinned:
        on_path = shutil.which("dshc")
        if files := copy_of(on_path) if on_path else None:
            return files
    release = release or configured_release()
    if files := downloaded(release) if release else None:
        return files
    if pinned:
        raise Failure("there is a hash for a release, but no release with a binary for this machine; "
                      "give its address in DSHC_RELEASE, or unset the hash")
    return compiled(install_libraries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--install-libraries", action="store_true",
                        help="before compiling on Linux, install the system packages that it needs")
    options = parser.parse_args()
    try:
        binary = obtain(options.install_libraries)[f"bin/{PROGRAM}"]
    except Failure as failure:
        print(f"dshc: {failure}", file=sys.stderr)
        sys.exit(2)
    options.folder.mkdir(parents=True, exist_ok=True)
    write_program(binary, options.folder)


if __name__ == "__main__":
    main()
