"""Wheels that hold dshc's binary and no Python. Installing one puts the binary on the environment's PATH."""
from __future__ import annotations

import base64
import hashlib
import stat
import zipfile
from pathlib import Path

from release.project import SUMMARY, VERSION, wheel_name

SCRIPTS = f"dshc-{VERSION}.data/scripts"
DATA = f"dshc-{VERSION}.data/data"
INFO = f"dshc-{VERSION}.dist-info"
METADATA = f"Metadata-Version: 2.1\nName: dshc\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense: MIT\n"


def files_beneath(folder: Path) -> dict[str, bytes]:
    """The contents of each file, by its path from `folder`."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def write_wheel(installed: dict[str, bytes], tags: tuple[str, ...], folder: Path) -> Path:
    """Writes a wheel into `folder`. `installed` holds files by their path in a prefix, such as `bin/dshc`."""
    files = {f"{SCRIPTS}/{name[len('bin/'):]}" if name.startswith("bin/") else f"{DATA}/{name}": data
             for name, data in installed.items()}
    files[f"{INFO}/METADATA"] = METADATA.encode()
    files[f"{INFO}/WHEEL"] = ("Wheel-Version: 1.0\nGenerator: dshc\nRoot-Is-Purelib: false\n" +
                              "".join(f"Tag: py3-none-{tag}\n" for tag in tags)).encode()
    record = "".join(record_line(name, data) for name, data in files.items()) + f"{INFO}/RECORD,,\n"
    files[f"{INFO}/RECORD"] = record.encode()

    path = folder / wheel_name(tags)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            # pip makes a file executable only if its mode also says that it is a regular file.
            entry.external_attr = (stat.S_IFREG | (0o755 if name.startswith(SCRIPTS) else 0o644)) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def read_wheel(wheel: zipfile.ZipFile) -> dict[str, bytes]:
    """The files that write_wheel was given."""
    prefixes = {f"{SCRIPTS}/": "bin/", f"{DATA}/": ""}
    return {installed + name[len(prefix):]: wheel.read(name)
            for name in wheel.namelist() for prefix, installed in prefixes.items() if name.startswith(prefix)}
