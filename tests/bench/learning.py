"""What `dshc learn` costs: a build under it, and summing up what a command has tried."""
import json
import time

from launch import plant_sources
from ratios import at_most
from timing import Bench

POLICY = ['use "std/base"', 'allow write "$WORKSPACE"', "deny write host-code", "allow connect, listen none"]
# Reads a million files in the home, and then says when it has finished.
READER = """
import os, time
for directory in range(1000):
    for name in range(1000):
        os.close(os.open(f"{os.environ['HOME']}/.cache/tool/directory{directory}/file{name}", os.O_RDONLY))
open("finished", "w").write(str(time.time()))
"""


def plant_million(bench: Bench) -> None:
    """The names are hard links, which take no inodes."""
    for number in range(1000):
        directory = bench.scratch / f"home/.cache/tool/directory{number}"
        directory.mkdir(parents=True)
        (directory / "file0").touch()
        for name in range(1, 1000):
            (directory / f"file{name}").hardlink_to(directory / "file0")


def run(bench: Bench) -> None:
    bench.write("ws/policy.dsh", POLICY)
    plant_sources(bench.directory)
    build = ["sh", "-c", "cd c; cc -c ./*.c; cc ./*.o"]
    at_most(bench, "`learn` of a C build of 21 files, against the build unconfined", 2,
            [bench.dshc, "learn", "--", *build], build, 2)

    plant_million(bench)
    lesson = bench.scratch / "lesson.json"
    megabytes = bench.peak(["sh", "-c", 'exec "$@" >"$0"', str(lesson), bench.dshc, "learn", "--format", "json", "--",
                            "python3", "-ISc", READER])
    seconds = time.time() - float((bench.directory / "finished").read_text())
    counts = [rule["count"] for rule in json.loads(lesson.read_text())["rules"]]
    bench.report("`learn`: summing up reads of a million files", f"{seconds:.1f} s, {megabytes:.0f} MB", "5 s, 200 MB",
                 seconds < 5 and megabytes < 200 and 1_000_000 in counts)
