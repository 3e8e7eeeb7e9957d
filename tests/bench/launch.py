"""What `dshc run` costs: its start against bwrap's, and work inside it against the same work outside."""
import io
import json
import statistics
import tarfile
from pathlib import Path

from ratios import at_most
from timing import AGENT, Bench


def plant_files(top: Path, directories: int, each: int) -> None:
    for number in range(directories):
        directory = top / f"group{number // 50}" / f"dir{number}"
        directory.mkdir(parents=True)
        for file in range(each):
            (directory / f"file{file}.js").write_text(f"module.exports = {file};\n" * 20)


def start(bench: Bench) -> None:
    def launch(name: str) -> list[str]:
        (bench.scratch / name / ".git/hooks").mkdir(parents=True, exist_ok=True)
        return [bench.dshc, "run", str(AGENT), "-D", f"WORKSPACE={bench.scratch / name}", "--", "/bin/true"]

    mounts = json.loads(bench.call([bench.dshc, "compile", str(AGENT), "-t", "bwrap"]))
    at_most(bench, "`run` of /bin/true under agent.dsh, against bwrap alone with the same mounts", 1,
            launch("ws"), ["bwrap", *mounts, "--", "/bin/true"], 20)
    for number in range(300):
        (bench.scratch / f"denied/app{number}").mkdir(parents=True)
        (bench.scratch / f"denied/app{number}/.env").touch()
    at_most(bench, "the same with 300 denied files, each in a directory of its own, against none", 4,
            launch("denied"), launch("ws"), 10)
    plant_files(bench.scratch / "large/node_modules", 10_000, 10)
    at_most(bench, "the same with 100,000 files in node_modules, against none", 2, launch("large"), launch("ws"), 10)


def plant_packages(project: Path) -> None:
    """100 packages of 30 files each, which npm installs from archives."""
    (project / "archives").mkdir()
    for number in range(100):
        files = {f"lib/part{file // 10}/file{file}.js": f"module.exports = {file};\n" * 50 for file in range(29)}
        files["package.json"] = json.dumps({"name": f"dep{number}", "version": "1.0.0"})
        with tarfile.open(project / f"archives/dep{number}.tgz", "w:gz") as archive:
            for name, text in files.items():
                entry = tarfile.TarInfo(f"package/{name}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
    dependencies = {f"dep{number}": f"file:archives/dep{number}.tgz" for number in range(100)}
    (project / "package.json").write_text(json.dumps({"name": "app", "version": "1.0.0", "dependencies": dependencies}))
    (project / ".npmrc").write_text("offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")


def plant_sources(project: Path) -> None:
    (project / "c").mkdir()
    (project / "c/main.c").write_text("int main(void) { return 0; }\n")
    for number in range(20):
        (project / f"c/part{number}.c").write_text(f'#include <stdio.h>\nvoid part{number}(void) {{ puts("x"); }}\n')


HISTORY = """git init -q -b main && git add files && git commit -qm first && git checkout -qb topic &&
for n in $(seq 50); do echo $n >>files/group0/dir$n/file0.js; echo $n >>files/group1/dir50/file1.js;
git add files && git commit -qm $n; done && git tag before && git checkout -q main && git commit -q --allow-empty -m next"""


def compare(bench: Bench, label: str, most: float, preparation: str, script: str, runs: int = 15) -> None:
    """Times `script` from inside its shell, in turns with and without the sandbox."""
    timed = ["bash", "-ec", f"began=$EPOCHREALTIME; {{ {script}; }} >/dev/null; echo $began $EPOCHREALTIME"]

    def milliseconds(prefix: list[str]) -> float:
        bench.call(["sh", "-ec", preparation + "; sync"])
        began, ended = map(float, bench.call([*prefix, *timed]).split())
        return (ended - began) * 1000

    pairs = [(milliseconds([bench.dshc, "run", "--"]), milliseconds([])) for _ in range(runs)]
    ratio = statistics.median(inside / outside for inside, outside in pairs)
    inside, outside = (statistics.median(times) for times in zip(*pairs))
    bench.report(f"{label}, against unconfined", f"{ratio:.2f} ({inside:.0f} to {outside:.0f} ms)", f"at most {most:g}",
                 ratio <= most)


def work(bench: Bench) -> None:
    (bench.scratch / "home/.gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    plant_files(bench.directory / "files", 100, 50)
    plant_packages(bench.directory)
    plant_sources(bench.directory)
    (bench.directory / ".env").touch()
    bench.call(["sh", "-c", HISTORY])
    bench.call([bench.dshc, "init", "coding-agent"])
    bench.call(["npm", "install"])
    compare(bench, "`grep -r` of 5,000 files", 1.3, "true", "grep -rc exports files")
    compare(bench, "`cp -r` of 5,000 small files", 3, "true", "cp -r files copy$RANDOM$RANDOM")
    bench.call(["sh", "-c", "rm -r copy*"])
    compare(bench, "`npm ci` of 100 packages with 3,000 files", 1.3, "true", "npm ci", 7)
    compare(bench, "a C build of 21 files", 1.3, "rm -f c/*.o", "cd c; cc -c ./*.c; cc ./*.o")
    compare(bench, "a git rebase of 50 commits among 5,000 files", 1.3, "git checkout -qB topic before",
            "git rebase -q main")
