"""Downloading and unpacking Debian's packages without installing them, from the mirror that this machine uses."""
from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from release.project import ROOT, Failure

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror_for(suite: str) -> str:
    """Debian keeps its security updates in an archive of their own."""
    label = "Debian-Security" if suite.endswith("-security") else "Debian"
    mirrors = subprocess.check_output(["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}"], text=True)
    if not mirrors.split():
        raise Failure(f"apt knows no {label} archive; run this on Debian, after `apt-get update`")
    return mirrors.split()[0]


class Archive:
    """Some of Debian's suites for one architecture, with lists that are apart from those of the machine's own apt."""

    def __init__(self, suites: tuple[str, ...], architecture: str, sources: bool = False):
        self.folder = ROOT / "build/debian" / "-".join([suites[0], "sources" if sources else architecture])
        for name in ("lists/partial", "cache/archives/partial", "parts", "downloads"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        kinds = ("deb", "deb-src") if sources else ("deb",)
        (self.folder / "sources.list").write_text("".join(
            f"{kind} [signed-by={KEYRING}] {mirror_for(suite)} {suite} main\n" for kind in kinds for suite in suites))
        (self.folder / "status").touch()
        settings = {"Dir::Etc::SourceList": self.folder / "sources.list", "Dir::Etc::SourceParts": self.folder / "parts",
                    "Dir::State::Lists": self.folder / "lists", "Dir::State::status": self.folder / "status",
                    "Dir::Cache": self.folder / "cache", "APT::Architecture": architecture,
                    "APT::Architectures": architecture, "APT::Sandbox::User": "root"}
        self._options = [f"-o{name}={value}" for name, value in settings.items()]
        self._apt("apt-get", "update", "-qq", "--error-on=any")

    def _apt(self, program: str, *arguments: str) -> str:
        return subprocess.check_output([program, *self._options, *arguments], cwd=self.folder / "downloads", text=True)

    def _downloads(self, *arguments: str) -> Path:
        """Runs a command of apt-get that downloads, and returns the folder that holds only what it has fetched."""
        downloads = self.folder / "downloads"
        shutil.rmtree(downloads)
        downloads.mkdir()
        self._apt("apt-get", "-qq", *arguments)
        return downloads

    def search(self, pattern: str) -> list[str]:
        """The names of the packages that match a regular expression."""
        return [line.split()[0] for line in self._apt("apt-cache", "search", "--names-only", pattern).splitlines()]

    def unpack(self, packages: list[str], into: Path) -> None:
        into.mkdir(parents=True, exist_ok=True)
        for package in sorted(self._downloads("download", *packages).glob("*.deb")):
            subprocess.run(["dpkg-deb", "--extract", package, into], check=True)

    def unpack_release(self, package: str, into: Path) -> None:
        """Unpacks the makers' own archive from a source package."""
        (archive,) = self._downloads("source", "--tar-only", package).glob("*.orig.tar.gz")
        into.mkdir()
        subprocess.run(["tar", "--extract", "--strip-components=1", "--file", archive, "--directory", into], check=True)

    def unpack_source(self, package: str, into: Path) -> None:
        """Unpacks a source package, with Debian's patches."""
        # apt has checked the files against the archive's signature already.
        (description,) = self._downloads("source", "--download-only", package).glob("*.dsc")
        subprocess.run(["dpkg-source", "-q", "--no-copy", "--no-check", "--extract", description, into], check=True)
