"""Builds every file of a release, and leaves them in build/dist/. `./dev dist` installs what this needs, and runs it."""
from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from release import cross, homebrew, npm
from release.project import PLATFORMS, ROOT, Failure, Platform
from release.published import SUMS, Release, configured_release, release_from_environment, sha256
from release.wheel import files_beneath, write_wheel

DIST = ROOT / "build/dist"
# The platform of the machine that builds. Its binary writes the manual for the others.
HOST = PLATFORMS["linux-x86_64"]


def build_binary(platform: Platform) -> Path:
    """Returns the folder of CMake's build."""
    print(f"dist: building for {platform.name}", flush=True)
    folder = cross.WORK / platform.name
    settings: dict[str, object] = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_EXE_LINKER_FLAGS_RELEASE": "-s"}
    if platform != HOST:
        settings["DSHC_HOST_BINARY"] = cross.WORK / HOST.name / "dshc"
    cross.configure(platform, folder, **settings)
    cross.build(folder, ["all"])
    if platform.system == "linux" and b"INTERP" in subprocess.check_output(["readelf", "-l", folder / "dshc"]):
        raise Failure(f"the binary for {platform.name} is not static; install the static libraries, and remove {folder}")
    return folder


def write_packages(platform: Platform, build: Path, folder: Path) -> None:
    """CPack makes the archive and the .deb. The wheel and the npm package hold the archive's files."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["cpack", "-B", scratch], cwd=build, stdout=subprocess.DEVNULL, check=True)
        for package in [Path(scratch, platform.archive), *Path(scratch).glob("*.deb")]:
            shutil.copy(package, folder)
        shutil.unpack_archive(folder / platform.archive, Path(scratch, "unpacked"))
        (top,) = Path(scratch, "unpacked").iterdir()
        installed = files_beneath(top)
    write_wheel(installed, platform.wheel_tags, folder)
    npm.write_platform_package(platform, installed, folder)


def write_release(folder: Path) -> None:
    for platform in PLATFORMS.values():
        write_packages(platform, build_binary(platform), folder)
    release = release_from_environment() or configured_release() or Release(str(DIST))
    npm.write_launcher(release, folder)
    homebrew.write_formula(release, folder)
    sums = "".join(f"{sha256(data)}  {name}\n" for name, data in files_beneath(folder).items())
    (folder / SUMS).write_text(sums)


def main() -> None:
    # An earlier release must not pass for this one if the build fails.
    shutil.rmtree(DIST, ignore_errors=True)
    try:
        cross.made_once(DIST, write_release)
    except (Failure, subprocess.CalledProcessError) as failure:
        sys.exit(f"dist: {failure}")
    print(f"dist: the release is in {DIST}, and its {SUMS} has the SHA-256 {sha256((DIST / SUMS).read_bytes())}")


if __name__ == "__main__":
    main()
