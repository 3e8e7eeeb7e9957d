"""Real programs get their rules from `dshc learn`, with no standard module, and then work under plain `dshc run`.

The network has no way out. Registries and the model's API are mocks, and the key is a decoy.
"""
import json
import unittest

import model_api
import packages
from newcomer import PROGRAMS, Newcomer, replace_passwd
from testbed import ROOT, Server, enter, serve
from toolchains import NODE_PROJECT, ORIGIN, cmake_project, registry

START = 'use "std/base"\n\nallow write "$WORKSPACE"\ndeny write host-code\nallow connect, listen none\n'
DECOYS = ["~/decoy", "~/notes/decoy", "~/.config/other/decoy", "~/.cache/other/decoy", "~/.local/share/other/decoy",
          "~/Documents/decoy", "~/.ssh/id_decoy"]


class Learning(Newcomer):
    def setUp(self):
        super().setUp()
        self.write({"policy.dsh": START, **dict.fromkeys(DECOYS, "a decoy's text")})

    def lesson(self, script, options):
        """Learns from a fresh copy of the project, and keeps only the policy."""
        self.outside("cp -a . ../before")
        result = self.outside(f'dshc learn --yes --write --format json {options} -- sh -ec "$1"', script)
        self.outside("cp policy.dsh ../before; find . -mindepth 1 -delete; cp -a ../before/. .; rm -r ../before")
        return json.loads(result.stdout)

    def learns(self, script, expected=r"(?m)^42$"):
        home = sorted(self.home.rglob("*"))
        lesson = self.lesson(script, "--no-modules")
        self.assertEqual(sorted(self.home.rglob("*")), home)
        self.assertIn(len(lesson["rules"]), range(1, 11))
        self.outside("cat policy.dsh; dshc check --strict; dshc fmt --check policy.dsh")
        self.assertEqual(self.lesson(script, "--no-modules")["rules"], [])
        self.assertRegex(self.outside('dshc run -- sh -ec "$1"', script).stdout, expected)
        found = self.attempt('dshc run -- cat "$@"', *(str(self.path(name)) for name in DECOYS))
        self.assertEqual((found.returncode, found.stdout), (1, ""))

    def test_git(self):
        self.outside("git init -q ../other; cd ../other; git commit -qm first --allow-empty; "
                     f"git clone -q --bare . {ROOT}/www/learned.git; git -C {ROOT}/www/learned.git update-server-info")
        self.write({"~/.config/git/ignore": "*.log\n", "notes": "", "a.log": ""})
        self.learns(f"git fetch -q {ORIGIN}/learned.git; git merge -q FETCH_HEAD; git add .; git commit -qm second; "
                    "git ls-files; git log --format=%an", "^notes\npolicy.dsh\nTest\nTest\n$")

    def test_npm(self):
        self.write({**NODE_PROJECT, ".npmrc": f"registry={registry(packages.npm)}/\n"})
        self.learns("npm install; npm test")

    def test_npm_with_its_module(self):
        self.write({**NODE_PROJECT, ".npmrc": f"registry={registry(packages.npm)}/\n"})
        rules = [each["rule"] for each in self.lesson("npm install; npm test", "")["rules"]]
        self.assertIn('use "std/tools/node"', rules)
        self.assertNotIn(".npm", str(rules))
        self.assertRegex(self.outside("dshc run -- sh -ec 'npm install; npm test'").stdout, "(?m)^42$")

    def test_a_registry_under_the_policy_of_init(self):
        self.path("policy.dsh").unlink()
        self.write({**NODE_PROJECT, ".npmrc": f"registry={registry(packages.npm)}/\n"})
        self.init()
        self.assertIn('allow connect "localhost:8080"', [each["rule"] for each in self.lesson("npm install", "")["rules"]])
        self.assertRegex(self.inside("npm install; npm test"), "(?m)^42$")

    def test_pip(self):
        self.write({"test.py": "import dep; print(dep.value)",
                    "~/.config/pip/pip.conf": f"[global]\nindex-url = {registry(packages.python)}\n"})
        self.learns("python3 -m venv .venv; .venv/bin/pip install dep; .venv/bin/python test.py")

    def test_cargo(self):
        self.put_on_path(PROGRAMS / "rust/bin")
        self.write({"Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n'
                                  '[dependencies]\ndep = "1"\n',
                    "src/main.rs": 'fn main() { println!("{}", dep::VALUE) }',
                    "~/.cargo/config.toml": f"""
                        source.crates-io.replace-with = "corp"
                        source.corp.registry = "sparse+{registry(packages.cargo)}/"
                        """})
        self.learns("cargo run")

    def test_cmake(self):
        self.write(cmake_project())
        self.learns("cmake -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache; cmake --build build; build/app")

    def test_claude_code(self):
        self.put_on_path(PROGRAMS / "claude-code/node_modules/.bin")
        self.write({"task.sh": "echo edit >>notes; git add notes; git commit -qm edited\n"})
        # Variables are not learned, so the command sets its own.
        self.learns("ANTHROPIC_API_KEY=decoy ANTHROPIC_BASE_URL=http://127.0.0.1:8100 "
                    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude --allowedTools Bash -p go; git log --format=%s",
                    f"{model_api.ANSWER}\nedited")


if __name__ == "__main__":
    enter()
    replace_passwd()
    serve(Server(("::", 8100), model_api.ModelApi))
    unittest.main(buffer=True)
