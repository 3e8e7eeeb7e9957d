"""How long the pre-commit hooks take in a new home, with the last commit of this repository and an installed dshc."""
import json
import time
from pathlib import Path

from timing import Bench

ROOT = Path(__file__).resolve().parents[2]


def run(bench: Bench) -> None:
    bench.environment["PATH"] += f":{Path(bench.dshc).parent}"
    revision = bench.call(["git", "-C", str(ROOT), "rev-parse", "HEAD"]).strip()
    hooks = [{"id": name} for name in ("dshc-fmt", "dshc-check", "dshc-build")]
    settings = {"repos": [{"repo": ROOT.as_uri(), "rev": revision, "hooks": hooks}]}
    bench.write("ws/.pre-commit-config.yaml", [json.dumps(settings)])
    bench.write("ws/dshc.yaml", ["policies: [{source: policy.dsh, outputs: [{target: seatbelt, path: policy.sb}]}]"])
    for command in ("git init", "dshc init", "dshc build", "git add ."):
        bench.call(command.split())

    start = time.monotonic()
    bench.call(["pre-commit", "run"])
    first = time.monotonic() - start
    bench.report("the three pre-commit hooks, the first time", f"{first:.1f} s", "15 s", first < 15)
    later = bench.medians([["pre-commit", "run"]])[0] / 1000
    bench.report("the three pre-commit hooks, later", f"{later:.2f} s", "1 s", later < 1)
