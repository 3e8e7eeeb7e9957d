"""Records what a release does: `freeze.py DSHC FOLDER` runs FOLDER/cases.txt and writes FOLDER/record.jsonl.

It refuses a folder that has a record, a case that does not go as its line says, and cases that leave out a command,
option, format or code of that release. README.md describes the files.
"""
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# Fixed, because audit logs and self-test results hold the paths that they were made in.
STAGE = Path("/tmp/compat")
TAGS = {"needs", "has", "text", "json", "answers", "results", "schema", "store"}


def read_cases(path):
    """Yields (status, tags, command), once for each choice among a line's `{{a|b}}`."""
    for line in path.read_text().replace(" \\\n    ", " ").splitlines():
        if not line or line.startswith("#"):
            continue
        parts = [part.split("|") if at % 2 else [part] for at, part in enumerate(re.split(r"{{(.*?)}}", line))]
        for choice in itertools.product(*parts):
            head, command = "".join(choice).split(" $ ", 1)
            status, *words = head.split()
            tags = {name: values.split(",") if values else [] for name, _, values in (w.partition("=") for w in words)}
            if not TAGS >= tags.keys():
                sys.exit(f"unknown tag in: {line}")
            yield int(status), tags, command


def run(dshc, folder, command):
    """Runs a command in the surroundings that releases_test.cpp gives it."""
    STAGE.mkdir()
    try:
        shutil.copytree(folder / "files", STAGE / "ws")
        for name in "home", "tmp", "bin":
            (STAGE / name).mkdir()
        (STAGE / "bin/dshc").symlink_to(dshc)
        environment = {"PATH": f"{STAGE}/bin:{os.environ['PATH']}", "HOME": f"{STAGE}/home", "TMPDIR": f"{STAGE}/tmp",
                       "COMPAT": str(Path(__file__).resolve().parent)}
        return subprocess.run(["bash", "-e", "-o", "pipefail", "-c", command], cwd=STAGE / "ws", env=environment,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    finally:
        shutil.rmtree(STAGE)


def documents(text):
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        yield document
        text = text[end:]


def fields(value, kept, path=""):
    """The set of each field's path and type, or value if its name is in `kept`."""
    if isinstance(value, dict):
        return {path}.union(*(fields(inner, kept, f"{path}.{name}") for name, inner in value.items()))
    if isinstance(value, list):
        return {path}.union(*(fields(inner, kept, path) for inner in value))
    return {(path, value if path.rpartition(".")[2] in kept else type(value))}


def thinned(value, kept, name=""):
    """Drops the elements of arrays that show no new field, which keeps the record small."""
    if isinstance(value, dict):
        return {key: thinned(inner, kept, key) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    seen, result = set(), []
    for element in value:
        if not (own := fields(element, kept, name)) <= seen:
            seen |= own
            result.append(thinned(element, kept, name))
    return result


def record_of(command, tags, result):
    record = {"command": command, "status": result.returncode}
    record.update((tag, tags[tag]) for tag in ("needs", "has", "schema") if tag in tags)
    out = result.stdout.decode(errors="replace")
    if "text" in tags:
        record["text"] = out
    if "json" in tags:
        record["same"] = ["format"] + tags["json"]
        record["json"] = [thinned(document, record["same"]) for document in documents(out)]
    if "answers" in tags:
        record["answers"] = [[answer["axis"], answer["subject"], answer["allowed"]] for answer in documents(out)]
    if "results" in tags:
        record["verdict"] = json.loads(out)["verdict"]
    return record


def left_out(dshc, commands):
    """Yields what the release's own help names and no case uses."""
    def ask(*words):
        return subprocess.run([dshc, *words], capture_output=True, text=True, check=True).stdout

    def used(command, words):
        return any(re.search(rf"dshc {command}(?= )[^|;]* {words}(?![\w-])", line) for line in commands)

    for command in re.findall(r"^  ([a-z]+)  ", ask("--help"), re.M):
        for names, text in re.findall(r"^  (-[-\w,]+)(.*)", ask(command, "--help"), re.M):
            yield from (f"{command} {name}" for name in names.split(",") if not used(command, name))
            if names == "--format" and command != "compile":
                formats = re.findall(r"\w+", text.split(";")[0].replace(" or ", " "))[1:]
                yield from (f"{command} --format {name}" for name in formats if not used(command, f"--format {name}"))
    for target, formats in re.findall(r"^(\w+):.*\n  formats: +(.*)", ask("targets"), re.M):
        wanted = (f"-t {target} --format {name}" for name in formats.split(", "))
        yield from (f"compile {words}" for words in wanted if not used("compile", words))
    yield from (f"checks {code}" for code in re.findall(r"^  ([a-z-]+) ", ask("checks"), re.M) if not used("checks", code))


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    dshc, folder = (Path(word).resolve() for word in sys.argv[1:])
    if (folder / "record.jsonl").exists():
        sys.exit(f"{folder} is frozen already")
    cases = list(read_cases(folder / "cases.txt"))
    problems = [f"no case runs `dshc {words}`" for words in left_out(dshc, [command for _, _, command in cases])]
    records = []
    for status, tags, command in cases:
        result = run(dshc, folder, command)
        silent = not result.stdout and tags.keys() - {"needs"}
        if result.returncode != status or silent or any(word.encode() not in result.stdout for word in tags.get("has", [])):
            problems.append(f"$ {command}\nwanted status {status} and {tags}, got {result.returncode} and:\n"
                            + (result.stdout[:600] + result.stderr[-600:]).decode(errors="replace"))
        elif "store" in tags:
            (folder / "files/stored").mkdir(exist_ok=True)
            (folder / "files/stored" / tags["store"][0]).write_bytes(result.stdout)
        else:
            records.append(record_of(command, tags, result))
    if problems:
        sys.exit("\n".join(problems))
    (folder / "record.jsonl").write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))


main()
