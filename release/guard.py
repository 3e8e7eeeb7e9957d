"""Compiles dshc for the other platforms, so that CI notices a change that breaks them. Run it with `./dev cross`.

Linking would take four times as long, since zig would first have to compile its C++ library and dshc's other libraries.
So only dshc's own files are compiled, without optimising, and their symbols are checked as a linker would check them.
"""
from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from release import cross
from release.project import PLATFORMS, Failure

# With -c among its flags, CMake does not link even to identify the compiler.
FLAGS = "-c -O0 -g0 -fno-sanitize=undefined"
SETTINGS = {"CMAKE_BUILD_TYPE": "None", "CMAKE_C_FLAGS": FLAGS, "CMAKE_CXX_FLAGS": FLAGS,
            "CMAKE_TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY"}


def compiled(platform: str, prefix: str) -> list[Path]:
    """Compiles the files of CMake's targets whose names start with `prefix`, and returns the object files."""
    folder = cross.WORK / "guard" / platform
    cross.configure(PLATFORMS[platform], folder, **SETTINGS)
    outputs = subprocess.check_output(["ninja", "-C", folder, "-t", "targets", "all"], text=True)
    objects = re.findall(rf"^(CMakeFiles/{prefix}\S*\.(?:o|obj)):", outputs, re.MULTILINE)
    if not objects:
        raise Failure(f"there is nothing to compile for {platform}")
    cross.build(folder, objects)
    return [folder / name for name in objects]


def own_symbols(objects: list[Path], option: str) -> set[str]:
    names = subprocess.check_output(["llvm-nm", "--demangle", "--just-symbol-name", option, *objects], text=True)
    return {name for name in names.splitlines() if "dshc::" in name}


def check_platforms() -> None:
    # The two Macs differ only in their processor.
    for platform in ("windows-x86_64", "macos-arm64"):
        objects = compiled(platform, "dshc")
        used, defined = own_symbols(objects, "--undefined-only"), own_symbols(objects, "--defined-only")
        if not used:
            raise Failure(f"the symbols for {platform} cannot be read")
        if missing := used - defined:
            raise Failure(f"no file for {platform} defines {', '.join(sorted(missing))}")
    # Linux on arm64 has the same files as on x86-64, and differs in the code that calls the kernel.
    compiled("linux-aarch64", "dshc_native")


def main() -> None:
    try:
        check_platforms()
    except (Failure, subprocess.CalledProcessError) as failure:
        sys.exit(f"cross: {failure}")
    print("cross: clean")


if __name__ == "__main__":
    main()
