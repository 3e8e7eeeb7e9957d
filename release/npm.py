"""The npm packages: one with the binary for each platform, and a launcher that starts the right one."""
from __future__ import annotations

import io
import json
import tarfile
from pathlib import Path

from release.project import PLATFORMS, ROOT, SUMMARY, VERSION, Platform
from release.published import Release

LAUNCHER = f"dshc-{VERSION}.tgz"


def write_package(path: Path, fields: dict[str, object], files: dict[str, bytes]) -> None:
    manifest = {"version": VERSION, "description": SUMMARY, "license": "MIT", **fields}
    with tarfile.open(path, "w:gz") as package:
        for name, data in {"package.json": json.dumps(manifest, indent=2).encode(), **files}.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(data), 0o755 if name.startswith("bin/") else 0o644
            package.addfile(entry, io.BytesIO(data))


def write_platform_package(platform: Platform, installed: dict[str, bytes], folder: Path) -> None:
    write_package(folder / platform.npm_package,
                  {"name": platform.npm_name, "os": [platform.node_os], "cpu": platform.runs_on}, installed)


def write_launcher(release: Release, folder: Path) -> None:
    """The launcher depends on the other packages by their URLs, and never by their names, which anyone could register.

    If the release is not on the web it has no dependencies, and is installed together with the platform's package.
    """
    on_web = release.url_of("").startswith("https://")
    write_package(
        folder / LAUNCHER,
        {"name": "dshc", "bin": {"dshc": "launcher.js"}, "engines": {"node": ">=14"},
         "optionalDependencies": {each.npm_name: release.url_of(each.npm_package) for each in PLATFORMS.values() if on_web},
         "platforms": {f"{each.node_os}-{cpu}": each.npm_name
                       for each in PLATFORMS.values() for cpu in each.runs_on}},
        {"launcher.js": (ROOT / "release/launcher.js").read_bytes(), "LICENSE": (ROOT / "LICENSE").read_bytes()})
