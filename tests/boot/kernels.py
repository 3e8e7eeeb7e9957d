"""Boots Debian's kernels in qemu, and tries dshc on each as an ordinary user. Run it with `./dev kernels [NAME...]`."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from release import cross, dist
from release.debian import Archive
from release.project import PLATFORMS


@dataclass(frozen=True)
class Kernel:
    suites: tuple
    version: str
    architecture: str
    # What must be found there: the Landlock ABI, or "" for none, and the back end that dshc chooses.
    abi: str
    backend: str


KERNELS = {
    "no-landlock": Kernel(("bullseye",), "5.10", "amd64", "", "bwrap"),
    "abi-2": Kernel(cross.SUITES, "6.1", "amd64", "2", "linux"),
    "abi-6": Kernel(cross.SUITES, "6.12", "amd64", "6", "linux"),
    "arm64": Kernel(cross.SUITES, "6.1", "arm64", "2", "linux"),
}
PLATFORM = {"amd64": PLATFORMS["linux-x86_64"], "arm64": PLATFORMS["linux-aarch64"]}
QEMU = {"amd64": ["qemu-system-x86_64"], "arm64": ["qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a57"]}
CONSOLE = {"amd64": "ttyS0", "arm64": "ttyAMA0"}
# git and bwrap, with the libraries that they load.
PROGRAMS = ["busybox-static", "dash", "git", "bubblewrap", "libc6", "libpcre2-8-0", "zlib1g", "libcap2", "libselinux1"]
APPLETS = "cat chmod chown cp head httpd id ip mkdir mount poweroff sed su switch_root touch wget xargs".split()


def kernel_image(name, kernel):
    def download(folder):
        archive = Archive(kernel.suites, kernel.architecture)
        # The rest of a package's name changes with each update.
        names = archive.search(rf"^linux-image-{re.escape(kernel.version)}\..*-cloud-{kernel.architecture}-unsigned$")
        if not names:
            sys.exit(f"kernels: Debian's {kernel.suites[0]} no longer has Linux {kernel.version}")
        archive.unpack([max(names, key=lambda each: [int(number) for number in re.findall(r"\d+", each)])], folder)
    return next((cross.made_once(cross.WORK / "kernels" / name, download) / "boot").glob("vmlinuz-*"))


def write_initrd(architecture, scratch):
    programs = cross.made_once(cross.WORK / "kernels" / f"programs-{architecture}",
                               lambda folder: Archive(cross.SUITES, architecture).unpack(PROGRAMS, folder))
    root = scratch / "root"
    shutil.copytree(programs, root, symlinks=True, ignore=shutil.ignore_patterns("doc", "gconv", "locale", "man"))
    for applet in APPLETS:
        (root / "usr/bin" / applet).symlink_to("/bin/busybox")
    shutil.copy(Path(__file__).with_name("init.sh"), root / "init")
    shutil.copy(dist.build_binary(PLATFORM[architecture]) / "dshc", root / "usr/bin")
    subprocess.run("find . | cpio --quiet --create --format newc --owner 0:0 >../initrd", shell=True, cwd=root, check=True)
    return scratch / "initrd"


def try_kernel(name, kernel):
    """Says whether all is as it should be on that kernel."""
    with tempfile.TemporaryDirectory() as scratch:
        image, initrd = kernel_image(name, kernel), write_initrd(kernel.architecture, Path(scratch))
        console = subprocess.run(
            [*QEMU[kernel.architecture], "-accel", "tcg", "-m", "1024", "-nographic", "-no-reboot", "-nic", "none",
             "-kernel", image, "-initrd", initrd, "-append", f"console={CONSOLE[kernel.architecture]} quiet panic=-1"],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace", check=True, timeout=900).stdout
    # qemu's status is 0 whatever happens inside, so only these facts count.
    facts = dict(re.findall(r"^@(\w+)=(.*)$", console, re.MULTILINE))
    expected = {"user": "1000", "abi": kernel.abi, "verdict": "verified", "verified_on": kernel.backend,
                "committed": "confined", "committed_on": kernel.backend, "secret": "denied",
                "by_host": "reached refused", "by_port": "reached reached refused",
                # Both take the broker, and so Landlock.
                "planted": "denied" if kernel.abi else "", "alone": "alone" if kernel.abi else ""}
    if facts != expected:
        print(console, f"expected {expected}", sep="\n")
    print(f"kernels: {name} ({image.name}) {'passed' if facts == expected else 'FAILED'}: {facts}", flush=True)
    return facts == expected


def main():
    names = sys.argv[1:] or list(KERNELS)
    if unknown := set(names) - set(KERNELS):
        sys.exit(f"kernels: none is called {unknown.pop()}; choose among {', '.join(KERNELS)}")
    os.umask(0o022)
    # Each other platform's build has this one write its manual.
    dist.build_binary(dist.HOST)
    sys.exit(0 if all([try_kernel(name, KERNELS[name]) for name in names]) else 1)


if __name__ == "__main__":
    main()
