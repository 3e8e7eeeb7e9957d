"""Real toolchains fetch a dependency from a private registry, build and test, under the policy of `dshc init`.

The registry is named only where its user would name it: in the tool's settings in a new home. The network has no way out.
"""
import json
import os
import shutil
import unittest
from pathlib import Path

import packages
from newcomer import PROGRAMS, Newcomer, replace_passwd
from testbed import ROOT, enter, served

ORIGIN = "http://127.0.0.1:8080"
TOOLS, CONDA = PROGRAMS / "tools/node_modules/.bin", PROGRAMS / "conda"
NODE_PROJECT = {"package.json": json.dumps({"name": "app", "version": "1.0.0", "dependencies": {"dep": "1.0.0"},
                                            "scripts": {"test": "node test.js"}}),
                "test.js": "console.log(String(require('dep')))"}
TOKEN = "npm_decoy0123456789012345678901234567890"


def registry(make):
    """The URL of a registry of packages.py."""
    top, url = ROOT / "www" / make.__name__, f"{ORIGIN}/{make.__name__}"
    if not top.exists():
        make(top, url)
    return url


def cmake_project():
    return {"main.c": '#include <stdio.h>\n#include "dep.h"\n'
                      'int main(void) { printf("%d\\n", DEP); return !tmpfile(); }',
            "CMakeLists.txt": f"""
                cmake_minimum_required(VERSION 3.24)
                project(app C)
                include(FetchContent)
                FetchContent_Declare(dep URL {registry(packages.cmake)}/dep.tar.gz)
                FetchContent_MakeAvailable(dep)
                add_executable(app main.c)
                target_include_directories(app PRIVATE ${{dep_SOURCE_DIR}})
                enable_testing()
                add_test(app app)
                """}


class Toolchain(Newcomer):
    def setUp(self):
        super().setUp()
        self.variables["ANTHROPIC_API_KEY"] = "decoy-Key0123456789"
        served.clear()

    def follow_comments(self):
        """Takes the `#` off each statement that `dshc init` has left as a comment."""
        lines = self.path("policy.dsh").read_text().splitlines(keepends=True)
        self.write({"policy.dsh": "".join(line[2:] if line.startswith(("# allow", "# expose")) else line for line in lines)})

    def files_outside_the_sandboxs_cache(self):
        return {path for path in self.home.rglob("*") if path.is_file() and "dshc-sandbox" not in path.parts}

    def works(self, script, by_hand=False):
        """Runs `script` under the policy for an agent, and in a copy of the project under the policy for none.

        `by_hand` says that a setting cannot be carried into the sandbox, so that the user has to decide.
        """
        self.outside("cp -a . ../copy")
        for options in ("--agent claude-code", ""):
            said = self.init(options)
            self.assertEqual("stays hidden" in said, by_hand)
            if by_hand or not options:
                self.assertNotRegex(self.path("policy.dsh").read_text(), f'(?m)^allow connect .*"{ORIGIN}')
                self.follow_comments()
            before = self.files_outside_the_sandboxs_cache()
            served.clear()
            self.assertRegex(self.inside(script), r"(?m)^42$")
            if options:
                self.assertNotEqual(served, [])
                self.assertEqual(self.files_outside_the_sandboxs_cache(), before)
            self.workspace = self.top / "copy"


class Defaults(Toolchain):
    def test_each_tool_tells_its_usual_registry(self):
        self.put_on_path(TOOLS, PROGRAMS / "rust/bin")
        self.variables["PATH"] += f":{CONDA}/bin"
        markers = ["package.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "environment.yml", "Cargo.toml", "go.mod",
                   "pom.xml", "composer.json"]
        self.write(dict.fromkeys(markers, ""))
        said = self.init()
        for marker in markers:
            self.assertRegex(said, f"for {marker}: .*\n  registry https://")


class Node(Toolchain):
    def setUp(self):
        super().setUp()
        self.url = registry(packages.npm)
        self.write({**NODE_PROJECT, "~/.npmrc": f"registry={self.url}/\n//elsewhere.test/:_authToken={TOKEN}\n"})

    def test_npm(self):
        self.works('npm install; npm test; if cat ~/.npmrc; then exit 1; fi; cd "$TMPDIR"; npx --yes dep')

    def test_a_policy_by_hand_is_told_of_a_hidden_registry(self):
        self.write({"policy.dsh": 'use "preset/coding-agent"\nallow connect "*:443"\n'})
        result = self.outside("dshc run -- npm config get registry")
        self.assertIn("warning[hidden-setting]", result.stderr)
        self.outside('echo "$1" >>policy.dsh', result.stderr.partition("add: ")[2].splitlines()[0])
        self.assertEqual(self.outside("dshc run -- npm config get registry").stdout, f"{self.url}/\n")

    def test_a_scope_closes_the_registries_until_the_project_names_it(self):
        self.write({"~/.npmrc": f"@corp:registry={self.url}/\n"})
        self.assertIn("stays hidden", self.init("--agent claude-code"))
        self.assertNotRegex(self.path("policy.dsh").read_text(), "(?m)^allow connect .*(registry|127)")
        self.write({".npmrc": f"@corp:registry={self.url}/\n", "package.json": "{}"})
        self.path("policy.dsh").unlink()
        self.init("--agent claude-code")
        self.assertEqual(self.inside("npm install --silent --no-audit @corp/dep; npx dep"), "42\n")

    def test_pnpm(self):
        self.put_on_path(TOOLS)
        self.write({"pnpm-workspace.yaml": "packages: []\n"})
        self.works("pnpm install; pnpm test")

    def test_yarn_1(self):
        self.put_on_path(TOOLS)
        self.write({"yarn.lock": ""})
        self.works("yarn install; yarn test")

    def test_yarn_4(self):
        self.put_on_path(PROGRAMS / "yarn/node_modules/.bin")
        self.path("~/.npmrc").unlink()
        self.write({"yarn.lock": "", ".yarnrc.yml": "unsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n",
                    "~/.yarnrc.yml": f'npmRegistryServer: "{self.url}"\nnpmAuthToken: {TOKEN}\n'})
        self.works("yarn install; yarn test")

    def test_bun(self):
        self.path("~/.bun/bin").mkdir(parents=True)
        shutil.copy(TOOLS / "bun", self.path("~/.bun/bin"))
        self.put_on_path(self.path("~/.bun/bin"))
        self.write({"bunfig.toml": "", "a.test.js": "test('dep', () => expect(require('dep')).toBe(42))"})
        self.works("bun install; bun test a.test; bun build --compile test.js --outfile app; ./app")

    def test_deno(self):
        self.put_on_path(TOOLS)
        self.path("package.json").unlink()
        self.write({"deno.json": "{}",
                    "a_test.js": "import dep from 'npm:dep'; Deno.test('dep', () => console.log(`\\n${dep}`))"})
        self.variables.update(NO_COLOR="1", DENO_NO_UPDATE_CHECK="1")
        self.works("deno test a_test.js")

    def install_node(self, prefix):
        """Puts a copy of the system's Node.js where a version manager keeps its own."""
        node = Path(shutil.which("node")).resolve()
        self.path(f"{prefix}/bin").mkdir(parents=True)
        shutil.copy(node, self.path(f"{prefix}/bin/node"))
        return f'test "$(node -p process.execPath)" = "{self.path(prefix)}/bin/node"; npm install; npm test'

    def test_mise(self):
        script = self.install_node("~/.local/share/mise/installs/node/20.0.0")
        self.path("~/.local/bin").mkdir()
        shutil.copy(CONDA / "bin/mise", self.path("~/.local/bin"))
        self.put_on_path(self.path("~/.local/share/mise/shims"), self.path("~/.local/bin"))
        self.write({"~/.config/mise/config.toml": '[tools]\nnode = "20.0.0"\n[settings]\ndisable_hints = ["*"]\n'})
        self.outside("mise reshim")
        self.works(script)

    def test_fnm(self):
        script = self.install_node("~/.local/share/fnm/node-versions/v20.0.0/installation")
        path = self.outside(f'{CONDA}/bin/fnm default 20.0.0; eval "$({CONDA}/bin/fnm env --shell bash)"; echo "$PATH"')
        self.variables["PATH"] = path.stdout.strip()
        self.works(script)

    def test_the_layout_of_nvm(self):
        script = self.install_node("~/.nvm/versions/node/v20.0.0")
        self.put_on_path(self.path("~/.nvm/versions/node/v20.0.0/bin"))
        self.works(script)

    def test_the_layout_of_asdf(self):
        script = self.install_node("~/.asdf/installs/nodejs/20.0.0")
        self.write({"~/.tool-versions": "nodejs 20.0.0\n", "~/.asdf/shims/node": """\
            #!/bin/sh
            exec ~/.asdf/installs/nodejs/"$(cut -d ' ' -f 2 ~/.tool-versions)"/bin/node "$@"
            """})
        self.path("~/.asdf/shims/node").chmod(0o755)
        self.put_on_path(self.path("~/.asdf/shims"))
        self.works(script)


class Python(Toolchain):
    PIP = "python3 -m venv .venv; .venv/bin/pip install -r requirements.txt; .venv/bin/python test.py"

    def setUp(self):
        super().setUp()
        self.url = registry(packages.python)
        self.write({"requirements.txt": "dep\n", "~/.config/pip/pip.conf": f"[global]\nindex-url = {self.url}\n",
                    "test.py": "import dep, multiprocessing; print(multiprocessing.Pool(1).apply(int, [dep.value]))"})

    def test_pip(self):
        self.works(self.PIP)

    def test_uv(self):
        self.put_on_path(self.path("~/.local/bin"))
        self.path("~/.local/bin").mkdir(parents=True)
        shutil.copy(CONDA / "bin/uv", self.path("~/.local/bin"))
        self.write({"uv.toml": "", "~/.config/uv/uv.toml": f'[[index]]\nurl = "{self.url}"\ndefault = true\n',
                    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["dep"]\n'})
        self.works("uv sync; uv run test.py")

    @unittest.skipUnless(os.environ["PYENV"], "pyenv is in no registry that the tests use, and not on PATH")
    def test_pyenv(self):
        installed = Path(os.environ["PYENV"]).resolve().parent.parent
        for part in ("bin", "libexec", "pyenv.d"):
            shutil.copytree(installed / part, self.path(f"~/.pyenv/{part}"), symlinks=True)
        self.put_on_path(self.path("~/.pyenv/shims"), self.path("~/.pyenv/bin"))
        self.outside("python3 -m venv --copies ~/.pyenv/versions/3; pyenv rehash; pyenv global 3")
        self.works(f"python3 -c 'import sys; assert \".pyenv\" in sys.prefix'; {self.PIP}")

    def test_conda(self):
        self.put_on_path(CONDA / "bin")
        self.write({"environment.yml": "dependencies: [dep]\n",
                    "~/.condarc": f"channel_alias: {registry(packages.conda)}\n"})
        self.works("conda create -qy --override-channels -c corp --prefix ./env dep; conda run --prefix ./env dep")


class Compiled(Toolchain):
    def test_cargo(self):
        self.put_on_path(PROGRAMS / "rust/bin")
        self.outside("git init -q ../other; cd ../other; cargo init -q --lib; git add .; git commit -qm m; "
                     f"git clone -q --bare . {ROOT}/www/other.git; git -C {ROOT}/www/other.git update-server-info")
        self.write({"Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ndep = "1"\n'
                                  f'other = {{ git = "{ORIGIN}/other.git" }}\n',
                    "src/main.rs": 'fn main() { println!("{}", dep::VALUE) }\n#[test] fn adds() { other::add(1, 1); }',
                    "~/.cargo/config.toml": f"""
                        net.git-fetch-with-cli = true
                        source.crates-io.replace-with = "corp"
                        source.corp.registry = "sparse+{registry(packages.cargo)}/"
                        """})
        self.works("cargo test; cargo run")

    def test_go(self):
        self.write({"go.mod": "module app\ngo 1.19\n",
                    "main_test.go": 'package main\nimport "testing"\nfunc Test(*testing.T) {}',
                    "main.go": 'package main\nimport ("fmt"; "corp.test/dep")\nfunc main() { fmt.Println(dep.Value) }'})
        self.outside(f"go env -w GOPROXY={registry(packages.go)} GOSUMDB=off")
        self.works("go mod tidy; go test; go run .")

    def test_cmake(self):
        self.write(cmake_project())
        self.works("cmake -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache; cmake --build build; "
                   "ctest --test-dir build; build/app")


class Java(Toolchain):
    def setUp(self):
        super().setUp()
        self.url = registry(packages.maven)
        self.write({"src/test/java/AppTest.java": """
            public class AppTest { @org.junit.Test public void works() throws Exception {
                java.io.File.createTempFile("app", null);
                System.out.println("\\n" + corp.Dep.value); }}"""})

    def test_maven(self):
        def plugin(name):
            version = next(Path("/usr/share/maven-repo/org/apache/maven/plugins", name).glob("*.*")).name
            return f"<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>"

        plugins = "".join(plugin(f"maven-{name}-plugin") for name in ("resources", "compiler", "surefire"))
        self.write({"~/.m2/settings.xml": f"""<settings><mirrors>
                        <mirror><id>corp</id><mirrorOf>*</mirrorOf><url>{self.url}</url></mirror></mirrors></settings>""",
                    "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>
                        <groupId>corp</groupId><artifactId>app</artifactId><version>1</version>
                        <properties><maven.compiler.release>17</maven.compiler.release></properties><dependencies>
                        <dependency><groupId>corp</groupId><artifactId>dep</artifactId><version>1.0</version></dependency>
                        <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
                        </dependencies><build><plugins>{plugins}</plugins></build></project>"""})
        self.works("mvn --batch-mode --quiet test", by_hand=True)

    def test_gradle(self):
        self.put_on_path(CONDA / "bin")
        self.write({"~/.gradle/init.gradle": f"allprojects {{ repositories {{ maven {{\nurl = '{self.url}'\n"
                                             "allowInsecureProtocol = true } } }",
                    "build.gradle": """
                        plugins { id 'java' }
                        dependencies { testImplementation 'corp:dep:1.0', 'junit:junit:4.x' }
                        test { testLogging.showStandardStreams = true }"""})
        self.works("gradle test >log; tr -d ' ' <log")


class Web(Toolchain):
    def test_bundler(self):
        self.write({"Gemfile": 'source "https://public.test"\ngem "dep"\n',
                    "~/.bundle/config": f'---\nBUNDLE_MIRROR__ALL: "{registry(packages.ruby)}"\n'})
        self.works("bundle install; bundle exec ruby -e 'require %(dep); puts DEP'")

    def test_composer(self):
        self.write({"composer.json": '{"require": {"corp/dep": "1.0.0"}}', "~/.config/composer/config.json": json.dumps({
            "config": {"secure-http": False},
            "repositories": {"packagist.org": {"type": "composer", "url": registry(packages.composer)}}})})
        self.works("""composer install; php -r 'require "vendor/autoload.php"; echo DEP, "\n";'""")


if __name__ == "__main__":
    enter()
    replace_passwd()
    unittest.main(buffer=True)
