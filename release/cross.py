"""Configuring and building dshc for each platform, on Debian for x86-64.

GCC builds for Linux, against Debian's libraries. zig, which carries clang and each system's headers, builds for macOS and
Windows. There the libraries are compiled too, from Debian's copies of the releases that cmake/dependencies.cmake pins.
"""
from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from release.debian import Archive
from release.project import ROOT, Platform

WORK = ROOT / "build/release"
# `./dev` installs zig here.
ZIG = ROOT / "build/zig"
SUITES = ("bookworm", "bookworm-security")

# By their names in cmake/dependencies.cmake: the source package of each library that is compiled, and for each that has
# only headers, its package and where its makers' release keeps them.
COMPILED = {"re2": "re2", "utf8proc": "utf8proc", "yaml": "yaml-cpp"}
HEADERS = {"fmt": ("libfmt-dev", "include"), "json": ("nlohmann-json3-dev", "include"),
           "pegtl": ("tao-pegtl-dev", "include"), "toml": ("libtomlplusplus-dev", "include"),
           "cli11": ("libcli11-dev", "include"), "asio": ("libasio-dev", "asio/include"),
           "boost": ("libboost1.81-dev", ".")}
LINUX_LIBRARIES = ["libre2-dev", "libutf8proc-dev", "libyaml-cpp-dev", "libssl-dev",
                   "libseccomp-dev", "libfuse3-dev", *(package for package, _ in HEADERS.values())]
# A -dev package has no copyright file of its own if it shares that of the library's package.
LINUX_RUNTIME_PACKAGES = ["libre2-9", "libutf8proc2", "libyaml-cpp0.7", "libssl3", "libseccomp2", "libfuse3-3"]


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """`folder`, which `make` fills if it does not exist. An attempt that is interrupted leaves no such folder."""
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        make(partial)
        partial.rename(folder)
    return folder


def unpack_library_sources(folder: Path) -> None:
    archive = Archive(SUITES, "amd64", sources=True)
    for name, package in COMPILED.items():
        archive.unpack_source(package, folder / name)
    archive.unpack_release("openssl", folder / "openssl")
    # Debian leaves out RE2's generated tables.
    subprocess.run(["make", "--silent", "REBUILD_TABLES=1", "re2/perl_groups.cc", "re2/unicode_casefold.cc",
                    "re2/unicode_groups.cc"], cwd=folder / "re2", env={"PATH": "/usr/bin:/bin"}, check=True)
    for name, (package, headers) in HEADERS.items():
        unpacked = folder / "packages" / package
        archive.unpack([package], unpacked)
        (folder / name / headers).parent.mkdir(parents=True, exist_ok=True)
        (unpacked / "usr/include").rename(folder / name / headers)
        shutil.copy(unpacked / "usr/share/doc" / package / "copyright", folder / name / "LICENSE")


def zig_tool(name: str, *arguments: str) -> Path:
    """A script that runs one of zig's tools, since CMake takes a tool as one word."""
    path = WORK / "zig-tools" / "-".join([name, *arguments[1:]])
    path.parent.mkdir(parents=True, exist_ok=True)
    script = (f"#!/bin/sh\nexport ZIG_GLOBAL_CACHE_DIR={shlex.quote(str(ROOT / 'build/zig-cache'))}\n"
              f"export ZIG_LOCAL_CACHE_DIR=\"$ZIG_GLOBAL_CACHE_DIR\"\n"
              f"exec {shlex.join([str(ZIG / 'bin/zig'), name, *arguments])} \"$@\"\n")
    path.write_text(script)
    path.chmod(0o755)
    return path


def zig_settings(platform: Platform) -> dict[str, object]:
    triple = {"macos-arm64": "aarch64-macos.13.0", "macos-x86_64": "x86_64-macos.13.0",
              "windows-x86_64": "x86_64-windows-gnu"}[platform.name]
    sources = made_once(WORK / "sources", unpack_library_sources)
    licences = {"libc++": "libcxx/LICENSE.TXT", **({"mingw-w64": "libc/mingw/COPYING"} if "windows" in triple else {})}
    # zig spends minutes building its C++ library anew for each level of optimisation that a link asks for, even in CMake's
    # trial links. So every link asks for the same one.
    flags = "-O2 -g0"
    return {"CMAKE_SYSTEM_NAME": "Darwin" if platform.system == "macos" else "Windows",
            "CMAKE_SYSTEM_PROCESSOR": platform.processor,
            "CMAKE_C_COMPILER": zig_tool("cc", "-target", triple), "CMAKE_CXX_COMPILER": zig_tool("c++", "-target", triple),
            "CMAKE_AR": zig_tool("ar"), "CMAKE_RANLIB": zig_tool("ranlib"),
            "CMAKE_C_FLAGS": flags, "CMAKE_CXX_FLAGS": flags, "CMAKE_EXE_LINKER_FLAGS": "-O2 -s",
            "FETCHCONTENT_FULLY_DISCONNECTED": "ON",
            "DSHC_TOOLCHAIN_LICENCES": ";".join(f"{name}={ZIG / 'lib/zig' / path}" for name, path in licences.items()),
            **{f"FETCHCONTENT_SOURCE_DIR_{name.upper()}": sources / name for name in [*COMPILED, *HEADERS, "openssl"]}}


def arm64_linux_settings() -> tuple[dict[str, object], dict[str, str]]:
    """CMake's settings, and the variables that make pkg-config describe the arm64 libraries."""
    root = made_once(WORK / "arm64-libraries", lambda folder: Archive(SUITES, "arm64").unpack(
        LINUX_LIBRARIES + LINUX_RUNTIME_PACKAGES, folder))
    libraries = root / "usr/lib/aarch64-linux-gnu"
    return ({"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "aarch64",
             "CMAKE_C_COMPILER": "aarch64-linux-gnu-gcc", "CMAKE_CXX_COMPILER": "aarch64-linux-gnu-g++",
             "CMAKE_FIND_ROOT_PATH": root, "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE": "ONLY", "DSHC_PACKAGE_ROOT": root,
             "CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES": root / "usr/include/aarch64-linux-gnu",
             "CMAKE_EXE_LINKER_FLAGS": shlex.quote(f"-L{libraries}"), "CPACK_DEBIAN_PACKAGE_ARCHITECTURE": "arm64"},
            {"PKG_CONFIG_SYSROOT_DIR": str(root), "PKG_CONFIG_LIBDIR": str(libraries / "pkgconfig")})


def configure(platform: Platform, folder: Path, **extra: object) -> None:
    """Has CMake prepare a build in `folder`. `extra` holds more settings for it."""
    settings: dict[str, object] = {}
    variables: dict[str, str] = {}
    if platform.system != "linux":
        settings = zig_settings(platform)
    elif platform.processor == "aarch64":
        settings, variables = arm64_linux_settings()
    settings = {"DSHC_TESTS": "OFF", "DSHC_WERROR": "ON", "DSHC_PRECOMPILE": "OFF", **settings, **extra}
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--no-warn-unused-cli",
                    *(f"-D{name}={value}" for name, value in settings.items())],
                   env={**os.environ, **variables}, stdout=subprocess.DEVNULL, check=True)


def build(folder: Path, targets: list[str]) -> None:
    subprocess.run(["ninja", "--quiet", "-C", folder, "-j", str(os.cpu_count()), "-k", "0", *targets], check=True)
