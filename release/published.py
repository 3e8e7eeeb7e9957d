"""A published release: where it is, and fetching its files with their hashes checked."""
from __future__ import annotations

import configparser
import hashlib
import http.client
import os
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from release.project import ROOT, VERSION, Failure

SUMS = "SHA256SUMS"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class HttpsRedirects(urllib.request.HTTPRedirectHandler):
    """Follows a redirect only to https, since anything else could be changed on its way."""

    def redirect_request(self, req: urllib.request.Request, fp: IO[bytes], code: int, msg: str,
                         headers: http.client.HTTPMessage, newurl: str) -> urllib.request.Request | None:
        if not newurl.lower().startswith("https://"):
            raise Failure(f"{req.full_url} redirects to {newurl}, which could be changed on its way here; "
                          f"use https throughout, or give the hash of {SUMS} in DSHC_RELEASE_SHA256")
        return super().redirect_request(req, fp, code, msg, headers, newurl)


@dataclass(frozen=True)
class Release:
    # The folder's URL or path.
    address: str
    # The hash that SHA256SUMS must have, or "" to trust the address.
    pin: str = ""

    def url_of(self, name: str) -> str:
        folder = self.address.replace("{version}", VERSION)
        return f"{folder.rstrip('/') if '://' in folder else Path(folder).resolve().as_uri()}/{name}"

    def fetch(self, name: str) -> bytes:
        """One of the release's files. Raises Failure unless it has the hash that SHA256SUMS gives."""
        if not self.pin and not self.url_of(SUMS).startswith(("https://", "file://")):
            raise Failure(f"{self.url_of(SUMS)} could be changed on its way here; "
                          "use https, or give that file's hash in DSHC_RELEASE_SHA256")
        sums = self._download(SUMS)
        if self.pin:
            self._require_hash(SUMS, sums, self.pin)
        # Each line is a hash and a name, which sha256sum marks with `*` in binary mode.
        lines = (line.split() for line in sums.decode("utf-8-sig", "replace").splitlines())
        hashes = {words[1].lstrip("*"): words[0] for words in lines if len(words) == 2}
        if name not in hashes:
            raise Failure(f"{self.url_of(SUMS)} does not list {name}; name the release of dshc {VERSION}")
        data = self._download(name)
        self._require_hash(name, data, hashes[name])
        return data

    def _download(self, name: str) -> bytes:
        opener = urllib.request.build_opener(urllib.request.HTTPRedirectHandler if self.pin else HttpsRedirects)
        try:
            with opener.open(self.url_of(name), timeout=60) as response:
                return bytes(response.read())
        except (OSError, http.client.HTTPException) as error:
            raise Failure(f"cannot fetch {self.url_of(name)}: {error}; check the release's address") from error

    def _require_hash(self, name: str, data: bytes, wanted: str) -> None:
        if sha256(data) != wanted.strip().lower():
            raise Failure(f"{self.url_of(name)} has the SHA-256 {sha256(data)}, not {wanted}, so it is not used; "
                          "find out who changed it")


def pin_from_environment() -> str:
    return os.environ.get("DSHC_RELEASE_SHA256", "")


def release_from_environment() -> Release | None:
    address = os.environ.get("DSHC_RELEASE")
    return Release(address, pin_from_environment()) if address else None


def configured_release() -> Release | None:
    """The release that release.ini names. DSHC_RELEASE_SHA256 pins it too."""
    settings = configparser.ConfigParser(interpolation=None)
    settings.read_string((ROOT / "release/release.ini").read_text(encoding="utf-8-sig"))
    address, pin = settings["release"]["address"], settings["release"]["sha256"]
    return Release(address, pin_from_environment() or pin) if address else None
