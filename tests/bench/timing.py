"""Running commands under hyperfine, in a scratch home, and reporting against targets."""
import json
import random
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

AGENT = Path(__file__).resolve().parents[2] / "docs/examples/agent.dsh"


def large_policy(roots: int, globs: int) -> list[str]:
    """Literal roots and floating denies, a third of them of the shapes that explode a global automaton."""
    dice = random.Random(1)

    def word() -> str:
        return "".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=5))

    shapes = ["/**/.{}", "/**/*.{}", "/**/.{}/{}", "/**/.{}", "/**/*.{}", "/**/.{}/{}",
              "/**/*{}*", "/**/*{}*.{}", "/**/{}/**/*.{}"]
    lines = ['use "std/base"', "allow connect, listen none"]
    lines += [f'allow {dice.choice(["read", "write"])} "/{word()}/{word()}/{word()}"' for _ in range(roots)]
    return lines + [f'deny read "{dice.choice(shapes).format(word(), word())}"' for _ in range(globs)]


class Bench:
    def __init__(self, dshc: str, scratch: Path) -> None:
        # As if installed. Linux maps a copy in larger pieces than the file that the linker has just written.
        self.dshc = str(shutil.copy(dshc, scratch))
        self.scratch = scratch
        self.directory = scratch / "ws"
        self.missed = False
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(scratch / "home"),
                            "TMPDIR": str(scratch / "tmp")}
        for name in ("home", "ws/.git/hooks", "tmp"):
            (scratch / name).mkdir(parents=True)

    def write(self, name: str, lines: list[str]) -> str:
        (self.scratch / name).write_text("\n".join(lines) + "\n")
        return str(self.scratch / name)

    def measure(self, label: str, arguments: list[str], milliseconds: float, megabytes: float = 0,
                status: int = 0, questions: str = "") -> None:
        """The median time of hyperfine's runs, and the peak memory of one more, whose status is checked."""
        command = [self.dshc, *arguments]
        if questions:
            command = ["sh", "-c", f"exec {shlex.join(command)} <{shlex.quote(questions)}"]
        peak = self.peak(command, status)
        took = self.medians([command], status != 0)[0]
        self.report(label, f"{took:.1f} ms, {peak:.0f} MB",
                    f"{milliseconds:g} ms" + (f", {megabytes:g} MB" if megabytes else ""),
                    took < milliseconds and (not megabytes or peak < megabytes))

    def peak(self, command: list[str], status: int = 0) -> float:
        return self.usage(command, status)[1]

    def usage(self, command: list[str], status: int = 0) -> tuple[float, float]:
        """The seconds that one run takes, and its peak memory in megabytes."""
        usage = self.scratch / "usage"
        self.call(["time", "-f", "%e %M", "-o", str(usage), *command], status)
        seconds, kilobytes = usage.read_text().split()[-2:]
        return float(seconds), int(kilobytes) / 1024

    def call(self, command: list[str], status: int = 0) -> str:
        once = subprocess.run(command, cwd=self.directory, env=self.environment, capture_output=True, text=True,
                              check=False)
        if once.returncode != status:
            sys.exit(f"{shlex.join(command)}: status {once.returncode}, not {status}\n{once.stdout[:2000]}{once.stderr}")
        return once.stdout

    def medians(self, commands: list[list[str]], may_fail: bool = False, runs: int = 0) -> list[float]:
        times = self.scratch / "times.json"
        self.call(["hyperfine", "-N", *["-i"] * may_fail, "--warmup", "1", "--export-json", str(times),
                   f"--runs={runs}" if runs else "--min-runs=5", *map(shlex.join, commands)])
        return [result["median"] * 1000 for result in json.loads(times.read_text())["results"]]

    def in_turns(self, first: list[str], second: list[str], runs: int) -> list[list[float]]:
        """Fifteen short comparisons, since the machine's speed drifts."""
        return [self.medians([first, second], runs=runs) for _ in range(15)]

    def added(self, commands: list[list[str]]) -> float:
        return statistics.median(second - first for first, second in self.in_turns(commands[0], commands[1], 20))

    def ratio(self, first: list[str], second: list[str], runs: int) -> tuple[float, str]:
        """How many times as long the first takes, and that with both times as a figure."""
        pairs = self.in_turns(first, second, runs)
        ratio = statistics.median(one / other for one, other in pairs)
        one, other = (statistics.median(times) for times in zip(*pairs))
        return ratio, f"{ratio:.2f} ({one:.1f} to {other:.1f} ms)"

    def report(self, label: str, figure: str, target: str, met: bool) -> None:
        self.missed |= not met
        print(f"| {label} | {figure} | {target}{'' if met else ' (missed)'} |", flush=True)
