"""How long `check` and `diff` take on agents' settings and Seatbelt profiles."""
import json
import os
import shutil
from pathlib import Path

from timing import Bench

EXAMPLES = Path(__file__).resolve().parents[2] / "golden/imports"


def commands(count: int) -> list[str]:
    """Half of them start with the same word, so that no index of programs helps."""
    return [f"git task{i}" if i % 2 else f"tool{i} run --now" for i in range(count)]


def claude(starts: list[str]) -> str:
    rules = [f"Bash({start} *)" for start in starts]
    return json.dumps({"permissions": {"allow": rules[::3], "ask": rules[1::3], "deny": rules[2::3]}}, indent=1)


def run(bench: Bench) -> None:
    # Public files are not part of the project. SETTINGS_CORPUS may name a folder of them.
    if corpus := os.environ.get("SETTINGS_CORPUS"):
        files = [str(path) for path in sorted(Path(corpus).glob("*/*/*")) if "nono" not in path.parts]
        label = f"check {len(files)} public files of settings"
    else:
        samples = [path for path in EXAMPLES.glob("*/*") if path.suffix not in (".ok", ".refused")]
        files = [shutil.copy(samples[i % len(samples)], bench.scratch / f"{i}-{samples[i % len(samples)].name}")
                 for i in range(50)]
        label = "check 50 files of settings"
    bench.measure(label, ["check", *map(str, files)], 1000, status=1)

    starts = commands(10_000)
    decisions = ["allow", "ask", "deny"]
    texts = {
        "claude.json": claude(starts),
        "opencode.json": json.dumps({"permission": {"bash": {f"{start} *": decisions[i % 3]
                                                             for i, start in enumerate(starts)}}}, indent=1),
        "codex.rules": "\n".join(f"prefix_rule({start.split()}, {['allow', 'prompt', 'forbidden'][i % 3]!r})"
                                 for i, start in enumerate(starts)),
    }
    for name, text in texts.items():
        bench.measure(f"check 10,000 command rules, in {name}", ["check", bench.write(name, [text])], 2000, 200)
    shorter = bench.write("shorter.json", [claude(starts[:-2])])
    bench.measure("diff two such files", ["diff", str(bench.scratch / "claude.json"), shorter], 2000, 200, status=1)
