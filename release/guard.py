"""Compiles and links dshc for the other platforms without optimising, so that CI notices a change that breaks them."""
from __future__ import annotations

from release import cross
from release.project import PLATFORMS

# The two Macs differ only in their processor, and arm64 Linux differs from x86-64 only in the code that calls the kernel.
TARGETS = {"windows-x86_64": "dshc", "macos-arm64": "dshc", "linux-aarch64": "dshc_native"}


def main() -> None:
    for name, target in TARGETS.items():
        cross.build(PLATFORMS[name], cross.WORK / "guard" / name, target,
                    CMAKE_BUILD_TYPE="Guard", CMAKE_C_FLAGS_GUARD="-O0", CMAKE_CXX_FLAGS_GUARD="-O0")


if __name__ == "__main__":
    main()
