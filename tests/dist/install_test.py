"""Each way of installing dshc, outside the checkout and without a network, followed by its main job."""
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path

from release import npm
from release.project import PLATFORMS, VERSION
from release.published import SUMS, sha256
from shipped import DIST, EMULATES, HERE, ROOT, Case, unpacked

needs_build_machine = unittest.skipUnless(EMULATES, "only the machine that builds a release has the tools")


class Install(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "project").mkdir()
        self.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.environment = self.binary.environment(HOME=str(self.folder / "home"), PIP_NO_INDEX="1", PIP_NO_CACHE_DIR="1",
                                                   PRE_COMMIT_HOME=str(self.folder / "home/pre-commit"))
        self.assertIsNone(shutil.which("dshc"), "a dshc on PATH would be taken instead of the release")

    def call(self, program, *arguments, inside="project", status=0, **variables):
        result = subprocess.run([shutil.which(str(program)), *map(str, arguments)], cwd=self.folder / inside,
                                env={**self.environment, **variables}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, encoding="utf-8", errors="replace")
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def does_the_main_job(self, dshc):
        self.call(dshc, "init")
        self.assertIn("(deny default", self.call(dshc, "compile", "policy.dsh", "--target", "seatbelt"))
        self.call(dshc, "check", "missing.dsh", status=2)
        if HERE.system == "linux":
            self.assertIn("verified: ", self.call(dshc, "verify", "policy.dsh"))
            self.call(dshc, "run", "policy.dsh", "--", "sh", "-c", "exit 7", status=7)

    def new_environment(self):
        """Makes a virtual environment, and returns its folder of programs."""
        self.call(sys.executable, "-m", "venv", self.folder / "venv")
        return self.folder / "venv" / ("Scripts" if sys.platform == "win32" else "bin")

    def clone(self):
        """The URL of a repository that holds the checkout's files as they are now."""
        for name in self.call("git", "-c", "safe.directory=*", "-C", ROOT, "ls-files", "-z").split("\0")[:-1]:
            if not name.startswith(("tests/", "golden/")):
                (self.folder / "dshc" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.folder / "dshc" / name)
        for command in (["init"], ["add", "."], ["commit", "-m", "dshc"], ["tag", "v"]):
            self.call("git", *command, inside="dshc")
        return (self.folder / "dshc").as_uri()

    def test_the_archive(self):
        self.does_the_main_job(unpacked(HERE) / "bin" / HERE.program)

    @unittest.skipUnless(HERE.system == "linux", "a .deb is for Linux")
    def test_the_deb(self):
        architecture = self.call("dpkg", "--print-architecture").strip()
        self.write("root/var/lib/dpkg/status", "")
        dpkg = ["unshare", "--map-root-user", "dpkg", "--root", self.folder / "root", "--log", self.folder / "log",
                "--force-bad-path", "--force-script-chrootless"]
        package = DIST / f"dshc_{VERSION}_{architecture}.deb"
        self.call(*dpkg, "--install", package)
        self.does_the_main_job(self.folder / "root/usr/bin/dshc")
        self.assertIn("userns,", (self.folder / "root/usr/share/dshc/apparmor/dshc").read_text())

        # Only AppArmor 4 can read the profile.
        profile = self.folder / "root/etc/apparmor.d/dshc"
        self.assertFalse(profile.is_symlink())
        self.write("root/etc/apparmor.d/abi/4.0", "")
        self.call(*dpkg, "--install", package)
        self.assertEqual(os.readlink(profile), "/usr/share/dshc/apparmor/dshc")
        self.call(*dpkg, "--remove", "dshc")
        self.assertFalse(profile.is_symlink())

    def test_the_wheel(self):
        programs = self.new_environment()
        self.call(programs / "python", "-m", "pip", "install", "--find-links", DIST, "dshc")
        self.does_the_main_job(programs / HERE.program)

    def test_pip_install_from_a_git_url(self):
        programs = self.new_environment()
        self.call(programs / "python", "-m", "pip", "install", f"git+{self.clone()}", DSHC_RELEASE=str(DIST))
        self.does_the_main_job(programs / HERE.program)

    def test_the_npm_packages(self):
        self.write("tools/package.json", "{}")
        launcher = self.folder / "tools/node_modules/.bin" / ("dshc.cmd" if sys.platform == "win32" else "dshc")
        # The launcher's dependencies, if it has any, are at an address where nothing has been published yet.
        install = ("npm", "install", "--offline", "--no-audit")
        self.call(*install, "--omit=optional", DIST / npm.LAUNCHER, inside="tools")
        self.assertIn(f"install {HERE.npm_package}", self.call(launcher, "--version", status=2))
        self.call(*install, DIST / HERE.npm_package, inside="tools")
        self.does_the_main_job(launcher)

        # The hooks and pip take the binary from behind the launcher.
        programs = self.new_environment()
        self.call(programs / "python", "-m", "pip", "install", f"git+{self.clone()}", DSHC_BINARY=str(launcher))
        self.assertEqual((programs / HERE.program).read_bytes(), (unpacked(HERE) / "bin" / HERE.program).read_bytes())

    def test_the_pre_commit_hooks(self):
        hooks = [{"id": name} for name in ("dshc-fmt", "dshc-check")]
        settings = {"repos": [{"repo": self.clone(), "rev": "v", "hooks": hooks}]}
        self.write("project/.pre-commit-config.yaml", json.dumps(settings))
        self.dshc("init", inside="project")
        self.call("git", "init")
        self.call("git", "add", ".")
        self.call("pre-commit", "run", DSHC_RELEASE=DIST.as_uri(), DSHC_RELEASE_SHA256=sha256((DIST / SUMS).read_bytes()))
        self.write("project/policy.dsh", (self.folder / "project/policy.dsh").read_text() + 'assert deny read "/usr"\n')
        self.call("git", "add", ".")
        self.assertIn("error[assertion-failed]", self.call("pre-commit", "run", status=1))

    def test_the_sums_cover_every_file(self):
        expected = [f"{sha256(file.read_bytes())}  {file.name}" for file in sorted(DIST.iterdir()) if file.name != SUMS]
        self.assertEqual(sorted((DIST / SUMS).read_text().splitlines()), sorted(expected))

    def test_each_archive_has_its_manual_completions_and_licences(self):
        for platform in PLATFORMS.values():
            share = unpacked(platform) / "share"
            self.assertIn("proxy", (share / "man/man1/dshc.1").read_text(encoding="utf-8"))
            self.assertIn("seatbelt", (share / "bash-completion/completions/dshc").read_text(encoding="utf-8"))
            licences = " ".join(os.listdir(share / "doc/dshc/licences")).replace("_", "-")
            own = {"linux": "seccomp fuse libc6 libstdc++", "macos": "libc++", "windows": "libc++ mingw"}[platform.system]
            for library in f"asio boost cli11 fmt json pegtl re2 ssl toml utf8proc yaml {own}".split():
                self.assertIn(library, licences, platform.name)

    @needs_build_machine
    def test_pip_chooses_the_wheel_for_each_platform(self):
        pip = self.new_environment() / "pip"
        for platform in PLATFORMS.values():
            for tag in platform.wheel_tags:
                self.assertIn(platform.wheel, self.call(pip, "download", "--find-links", DIST, "--only-binary", ":all:",
                                                        "--platform", tag, "dshc"))

    @needs_build_machine
    def test_each_binary_needs_only_what_its_system_has(self):
        for platform in PLATFORMS.values():
            binary = unpacked(platform) / "bin" / platform.program
            headers = self.call("llvm-objdump", "--private-headers", binary)
            if platform.system == "macos":
                self.assertEqual(re.findall(r"name (\S+\.dylib)", headers), ["/usr/lib/libSystem.B.dylib"])
                self.assertIn("minos 13.0", headers)
                # Apple's processors run nothing that is not signed.
                self.assertTrue("LC_CODE_SIGNATURE" in headers or platform.processor != "arm64")
            elif platform.system == "windows":
                needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", headers) if "api-ms-win-" not in name}
                self.assertIn("kernel32", needed)
                # user32 is for OpenSSL's report of a fatal error.
                self.assertLessEqual(needed, {"kernel32", "advapi32", "shell32", "user32", "ws2_32", "mswsock"})
            else:
                self.assertNotIn("INTERP", headers)

    def test_no_package_depends_on_a_name(self):
        with tarfile.open(DIST / npm.LAUNCHER) as package:
            manifest = json.load(package.extractfile("package/package.json"))
        self.assertEqual([key for key in manifest if "ependencies" in key], ["optionalDependencies"])
        self.assertEqual([url for url in manifest["optionalDependencies"].values() if not url.startswith("https://")], [])

    @needs_build_machine
    def test_the_formula_is_ruby_and_has_each_archives_hash(self):
        self.call("ruby", "-c", DIST / "dshc.rb")
        found = re.findall(r'url "(.*)"\n *sha256 "(.*)"', (DIST / "dshc.rb").read_text())
        self.assertEqual({Path(url).name: digest for url, digest in found},
                         {each.archive: sha256((DIST / each.archive).read_bytes())
                          for each in PLATFORMS.values() if each.system != "windows"})
