"""A private registry for each package manager, as files that a plain web server can serve.

Each has one package, `dep`, whose only value is 42.
"""
import base64
import hashlib
import io
import json
import subprocess
import tarfile
import zipfile
from pathlib import Path


def put(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path.read_bytes()


def tar_of(files, compression="gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime = len(text), 0o755, 1_700_000_000
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def npm(top, url):
    for name in ("dep", "@corp/dep"):
        manifest = {"name": name, "version": "1.0.0", "bin": {"dep": "cli.js"}}
        package = put(top / f"{name}.tgz", tar_of({
            "package/package.json": json.dumps(manifest), "package/index.js": "module.exports = 42",
            "package/cli.js": "#!/usr/bin/env node\nconsole.log(42)"}))
        dist = {"tarball": f"{url}/{name}.tgz", "shasum": hashlib.sha1(package).hexdigest(),
                "integrity": "sha512-" + base64.b64encode(hashlib.sha512(package).digest()).decode()}
        put(top / name, json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"},
                                    "time": {"1.0.0": "2020-01-01T00:00:00Z"},
                                    "versions": {"1.0.0": {**manifest, "dist": dist}}}))


def python(top, _):
    put(top / "dep/dep-1.0-py3-none-any.whl", zip_of({
        "dep.py": "value = 42", "dep-1.0.dist-info/RECORD": "",
        "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
        "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}))


def cargo(top, url):
    crate = put(top / "crates/dep/1.0.0/download", tar_of({
        "dep-1.0.0/Cargo.toml": '[package]\nname = "dep"\nversion = "1.0.0"\n',
        "dep-1.0.0/src/lib.rs": "pub const VALUE: u8 = 42;"}))
    put(top / "config.json", json.dumps({"dl": f"{url}/crates"}))
    put(top / "3/d/dep", json.dumps({"name": "dep", "vers": "1.0.0", "deps": [], "features": {}, "yanked": False,
                                     "cksum": hashlib.sha256(crate).hexdigest()}))


def go(top, _):
    module = "module corp.test/dep\n"
    for name, contents in {"list": "v1.0.0\n", "v1.0.0.info": '{"Version": "v1.0.0"}', "v1.0.0.mod": module,
                           "v1.0.0.zip": zip_of({"corp.test/dep@v1.0.0/go.mod": module,
                                                 "corp.test/dep@v1.0.0/dep.go": "package dep\nconst Value = 42\n"})}.items():
        put(top / "corp.test/dep/@v" / name, contents)


def maven(top, _):
    """Maven's own plug-ins are Debian's."""
    folder = top / "corp/dep/1.0"
    put(folder / "Dep.java", "package corp; public class Dep { public static int value = 42; }")
    subprocess.run("javac -d . Dep.java && jar cf dep-1.0.jar corp", shell=True, cwd=folder, check=True)
    put(folder / "dep-1.0.pom", "<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId>"
                                "<artifactId>dep</artifactId><version>1.0</version></project>")
    for group in Path("/usr/share/maven-repo").iterdir():
        (top / group.name).symlink_to(group)


def ruby(top, _):
    put(top / "lib/dep.rb", "DEP = 42")
    put(top / "dep.gemspec", 'Gem::Specification.new("dep", "1.0") { |gem| gem.files = ["lib/dep.rb"]; '
                             'gem.summary = gem.author = "dep" }')
    subprocess.run("mkdir gems && gem build dep.gemspec -o gems/dep-1.0.gem && gem generate_index -d .", shell=True, cwd=top,
                   check=True, capture_output=True)


def composer(top, url):
    put(top / "dep.tar", tar_of({"dep/dep.php": "<?php const DEP = 42;"}, ""))
    put(top / "packages.json", json.dumps({"packages": {"corp/dep": {"1.0.0": {
        "name": "corp/dep", "version": "1.0.0", "autoload": {"files": ["dep.php"]},
        "dist": {"type": "tar", "url": f"{url}/dep.tar"}}}}}))


def cmake(top, _):
    put(top / "dep.tar.gz", tar_of({"dep/dep.h": "#define DEP 42\n"}))


def conda(top, _):
    index = {"name": "dep", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "noarch": "generic"}
    package = put(top / "corp/noarch/dep-1.0-0.tar.bz2", tar_of({
        "info/index.json": json.dumps(index), "info/files": "bin/dep\n", "bin/dep": "#!/bin/sh\necho 42\n"}, "bz2"))
    put(top / "corp/noarch/repodata.json", json.dumps({"packages": {"dep-1.0-0.tar.bz2": {
        **index, "size": len(package), "sha256": hashlib.sha256(package).hexdigest(), "subdir": "noarch"}}}))
