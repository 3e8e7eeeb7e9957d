"""Facts about dshc that every kind of package needs: its version, its platforms, and its files' names."""
from __future__ import annotations

import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r"project\(dshc VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"))[0]
SUMMARY = "Compiler and launcher for sandbox policies"


class Failure(Exception):
    """Something that the user can mend. The message says what went wrong, and what to do."""


@dataclass(frozen=True)
class Platform:
    system: str
    processor: str
    wheel_tags: tuple[str, ...]
    # What Node.js calls the system and the processor.
    node_os: str
    node_cpu: str

    @property
    def name(self) -> str:
        return f"{self.system}-{self.processor}"

    @property
    def runs_on(self) -> tuple[str, ...]:
        """The processors that can run the binary, by Node.js's names. Windows on Arm runs x86-64 programs."""
        return (self.node_cpu, "arm64") if self.system == "windows" else (self.node_cpu,)

    @property
    def program(self) -> str:
        return "dshc.exe" if self.system == "windows" else "dshc"

    @property
    def archive(self) -> str:
        return f"dshc-{VERSION}-{self.name}.{'zip' if self.system == 'windows' else 'tar.gz'}"

    @property
    def wheel(self) -> str:
        return wheel_name(self.wheel_tags)

    @property
    def npm_name(self) -> str:
        return f"dshc-{self.name}"

    @property
    def npm_package(self) -> str:
        return f"{self.npm_name}-{VERSION}.tgz"


def wheel_name(tags: tuple[str, ...]) -> str:
    return f"dshc-{VERSION}-py3-none-{'.'.join(tags)}.whl"


# The Linux binaries are static, so they suit any C library.
PLATFORMS = {each.name: each for each in (
    Platform("linux", "x86_64", ("manylinux_2_17_x86_64", "musllinux_1_1_x86_64"), "linux", "x64"),
    Platform("linux", "aarch64", ("manylinux_2_17_aarch64", "musllinux_1_1_aarch64"), "linux", "arm64"),
    Platform("macos", "arm64", ("macosx_13_0_arm64",), "darwin", "arm64"),
    Platform("macos", "x86_64", ("macosx_13_0_x86_64",), "darwin", "x64"),
    Platform("windows", "x86_64", ("win_amd64",), "win32", "x64"),
)}


def this_platform() -> Platform | None:
    """The platform whose binary runs on this machine, if a release has one."""
    cpu = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}.get(platform.machine().lower())
    return next((each for each in PLATFORMS.values() if each.node_os == sys.platform and cpu in each.runs_on), None)
