"""release/obtain.py and its users, with stand-ins for dshc and CMake. integrations_test.cpp runs this file."""
import functools
import http.server
import os
import ssl
import subprocess
import sys
import tarfile
import tempfile
import threading
import unittest
import zipfile
from pathlib import Path

from release.project import ROOT, VERSION, this_platform
from release.published import SUMS, sha256
from release.wheel import read_wheel, write_wheel

# It records that it has run, and as the last of its three steps installs a program.
CMAKE = """#!/bin/sh
echo "cmake has run" >&2
for last; do :; done
[ "$1" != --install ] || { mkdir -p "$last/bin" && echo compiled >"$last/bin/dshc"; }
"""


def stand_in(name, version=VERSION):
    return f'#!/bin/sh\n# {name}\n[ "$1" != --binary-path ] && echo dshc {version}\n'.encode()


class Obtaining(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(suffix=" é")
        self.addCleanup(scratch.cleanup)
        self.top = Path(scratch.name)
        self.release = self.top / "release"
        self.release.mkdir()
        self.wheel = write_wheel({"bin/dshc": stand_in("released")}, this_platform().wheel_tags, self.release)
        (self.release / SUMS).write_text(f"{sha256(self.wheel.read_bytes())}  {self.wheel.name}\n")
        self.pin = sha256((self.release / SUMS).read_bytes())
        self.program("bin/cmake", CMAKE.encode())

    def program(self, name, text):
        path = self.top / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text)
        path.chmod(0o755)
        return path

    def call(self, command, variables):
        environment = {"PATH": f"{self.top}/bin:/usr/bin:/bin", "PYTHONPATH": ROOT, **variables}
        return subprocess.run(command, cwd=self.top, env=environment, capture_output=True, text=True,
                              start_new_session=True)

    def back_end(self, hook, **variables):
        # No test may fetch the real release that release.ini names.
        script = ("import release.published as published; published.configured_release = lambda: None; "
                  f"from release.backend import *; print({hook}('.'))")
        return self.call([sys.executable, "-Bc", script], variables)

    def obtained(self, **variables):
        """The program in the wheel that the back end builds."""
        result = self.back_end("build_wheel", **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.said = result.stderr
        with zipfile.ZipFile(self.top / result.stdout.strip()) as wheel:
            return read_wheel(wheel)["bin/dshc"]

    def refusal(self, **variables):
        result = self.back_end("build_wheel", **variables)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Adshc: [^\n]*\n\Z")
        return result.stderr

    def test_the_order_is_a_named_binary_a_named_release_and_path(self):
        self.program("bin/dshc", stand_in("on path"))
        named = self.program("named", stand_in("named"))
        self.assertEqual(self.obtained(), stand_in("on path"))
        self.assertEqual(self.obtained(DSHC_RELEASE=self.release), stand_in("released"))
        self.assertEqual(self.obtained(DSHC_RELEASE=self.release, DSHC_BINARY=named), stand_in("named"))
        self.assertEqual(self.obtained(DSHC_COMPILE="1"), b"compiled\n")

    def test_compiling_comes_last_and_says_so_first(self):
        self.program("bin/dshc", stand_in("of another version", "0.0.1"))
        self.assertEqual(self.obtained(), b"compiled\n")
        self.assertRegex(self.said, r"\Adshc: compiling .*\ncmake has run")

    def test_a_named_binary_that_will_not_do_is_a_failure(self):
        for path in (self.top / "missing", self.release, self.program("old", stand_in("old", "0.0.1"))):
            self.assertIn("DSHC_BINARY", self.refusal(DSHC_BINARY=path))

    def test_a_changed_release_is_refused_although_there_are_other_ways(self):
        self.program("bin/dshc", stand_in("on path"))
        self.assertEqual(self.obtained(DSHC_RELEASE=self.release, DSHC_RELEASE_SHA256=self.pin.upper()),
                         stand_in("released"))
        write_wheel({"bin/dshc": stand_in("changed")}, this_platform().wheel_tags, self.release)
        self.assertIn(f"{self.wheel.name} has the SHA-256", self.refusal(DSHC_RELEASE=self.release))
        (self.release / SUMS).write_text(f"{sha256(self.wheel.read_bytes())}  {self.wheel.name}\n")
        self.assertIn(f"{SUMS} has the SHA-256", self.refusal(DSHC_RELEASE=self.release, DSHC_RELEASE_SHA256=self.pin))
        for other_way in ({"DSHC_BINARY": self.top / "bin/dshc"}, {"DSHC_COMPILE": "1"}):
            self.assertIn("does not cover", self.refusal(DSHC_RELEASE_SHA256=self.pin, **other_way))
        self.assertIn(f"{SUMS} has the SHA-256", self.refusal(DSHC_RELEASE=self.release, DSHC_RELEASE_SHA256=" "))
        self.program("site/sitecustomize.py", b"import platform; platform.machine = lambda: 'riscv64'")
        self.assertIn("but no release", self.refusal(DSHC_RELEASE=self.release, DSHC_RELEASE_SHA256=self.pin,
                                                     PYTHONPATH=f"{self.top}/site:{ROOT}"))
        self.assertIn("but no release", self.refusal(DSHC_RELEASE_SHA256=self.pin))

    def test_an_incomplete_release_is_refused(self):
        self.wheel.unlink()
        self.assertIn("cannot fetch", self.refusal(DSHC_RELEASE=self.release))
        (self.release / SUMS).write_text("")
        self.assertIn("does not list", self.refusal(DSHC_RELEASE=self.release))

    def test_sums_from_another_system_read_like_clean_ones(self):
        digest = sha256(self.wheel.read_bytes()).upper()
        (self.release / SUMS).write_text(f"\ufeff{digest} *{self.wheel.name}\r\n\r\n", "utf-8")
        self.assertEqual(self.obtained(DSHC_RELEASE=self.release.as_uri() + "/"), stand_in("released"))

    def test_plain_http_needs_a_pin(self):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.release)
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.addCleanup(server.shutdown)
            address = f"http://127.0.0.1:{server.server_port}"
            self.assertIn("use https", self.refusal(DSHC_RELEASE=address))
            self.assertEqual(self.obtained(DSHC_RELEASE=address, DSHC_RELEASE_SHA256=self.pin), stand_in("released"))

    def test_a_redirect_from_https_to_http_needs_a_pin(self):
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout site.key "
                       "-out site.pem -subj /CN=site -addext subjectAltName=IP:127.0.0.1",
                       shell=True, cwd=self.top, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.top / "site.pem", self.top / "site.key")

        class Redirecting(http.server.SimpleHTTPRequestHandler):
            """Answers /SCHEME/NAME with a redirect to /NAME on the server for that scheme."""

            def do_GET(self):
                scheme, _, name = self.path[1:].partition("/")
                if not name:
                    super().do_GET()
                    return
                self.send_response(302)
                self.send_header("Location", f"{addresses[scheme]}/{name}")
                self.send_header("Content-Length", "0")
                self.end_headers()

        addresses = {}
        for scheme in ("http", "https"):
            server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Redirecting, directory=self.release))
            if scheme == "https":
                server.socket = context.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.addCleanup(server.server_close)
            self.addCleanup(server.shutdown)
            addresses[scheme] = f"{scheme}://127.0.0.1:{server.server_port}"
        secure = {"DSHC_RELEASE": addresses["https"] + "/https", "SSL_CERT_FILE": self.top / "site.pem"}
        downgraded = {**secure, "DSHC_RELEASE": addresses["https"] + "/http"}
        self.assertEqual(self.obtained(**secure), stand_in("released"))
        self.assertIn("redirects to http://", self.refusal(**downgraded))
        self.assertEqual(self.obtained(**downgraded, DSHC_RELEASE_SHA256=self.pin), stand_in("released"))

    def test_the_action_checks_a_release_and_trusts_neither_its_cache_nor_the_repository(self):
        cached = self.program("dshc/dshc", stand_in("cached"))
        self.program("argparse.py", b"raise SystemExit('imported from the repository')")
        variables = {"RUNNER_TEMP": self.top, "GITHUB_PATH": os.devnull, "POLICIES": "p.dsh", "STRICT": "true", "BASE": "",
                     "DSHC_RELEASE": "release"}
        refused = self.call([ROOT / "integrations/github-action"], {**variables, "DSHC_RELEASE_SHA256": "0" * 64})
        self.assertEqual((refused.returncode, refused.stdout), (2, ""), refused.stderr)
        passed = self.call([ROOT / "integrations/github-action"], {**variables, "DSHC_RELEASE_SHA256": self.pin})
        self.assertEqual(passed.returncode, 0, passed.stderr)
        self.assertEqual(cached.read_bytes(), stand_in("released"))

    def test_a_source_distribution_holds_the_back_end_and_the_sources(self):
        self.program("bin/git", b"#!/bin/sh\nprintf 'pyproject.toml\\0cli/main.cpp\\0'")
        with tarfile.open(self.top / self.back_end("build_sdist").stdout.strip()) as archive:
            self.assertEqual(archive.getnames(),
                             [f"dshc-{VERSION}/{name}" for name in ("pyproject.toml", "cli/main.cpp", "PKG-INFO")])


if __name__ == "__main__":
    unittest.main()
