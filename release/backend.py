"""The build back end (PEP 517) that pyproject.toml names, for `pip install` of this repository and for pre-commit."""
from __future__ import annotations

import io
import re
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

from release.obtain import obtain
from release.project import ROOT, VERSION, Failure
from release.wheel import METADATA, write_wheel


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    try:
        files = obtain()
    except Failure as failure:
        sys.exit(f"dshc: {failure}")
    # This wheel is for the Python that is running, so it has that Python's own tag.
    tag = re.sub(r"[-.]", "_", sysconfig.get_platform())
    return write_wheel(files, (tag,), Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the files that git tracks."""
    top = f"dshc-{VERSION}"
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(Path(sdist_directory, f"{top}.tar.gz"), "w:gz") as archive:
        for name in tracked.decode().split("\0")[:-1]:
            archive.add(ROOT / name, f"{top}/{name}")
        metadata = tarfile.TarInfo(f"{top}/PKG-INFO")
        metadata.size = len(METADATA)
        archive.addfile(metadata, io.BytesIO(METADATA.encode()))
    return f"{top}.tar.gz"
