"""dshc against something else in the same run, so that the figures hold on other machines too."""
import random
import shlex
from pathlib import Path

from timing import Bench, large_policy

DENIED_NAMES = [".env", ".env.*", "*.pem", "*.key", "*.p12", "id_rsa*", "id_ed25519*", ".npmrc", ".netrc", "*.tfstate",
                "*secret*", "credentials*", ".aws/config", ".ssh/**/*.conf", "*.kdb[x2]"]


def at_most(bench: Bench, label: str, most: float, first: list[str], second: list[str], runs: int) -> None:
    ratio, figure = bench.ratio(first, second, runs)
    bench.report(label, figure, f"at most {most:g}", ratio <= most)


def plant_project(root: Path, directories: int, denied: int) -> None:
    """Ten files a directory, at most eight levels down, and `denied` of them called .env."""
    dice = random.Random(1)
    parents = [root]
    for number in range(directories):
        directory = dice.choice(parents) / f"dir{number}"
        directory.mkdir()
        if len(directory.relative_to(root).parts) < 8:
            parents.append(directory)
        names = [f"file_{file}.{dice.choice(['c', 'js', 'json'])}" for file in range(10)]
        for name in [".env", *names[1:]] if number >= directories - denied else names:
            (directory / name).touch()


def walk(bench: Bench) -> None:
    """dshc's time is that of the whole command."""
    plant_project(bench.directory, 25_000, 5)
    search = ["rg", "--files", "-uu", "-g", ".env"]
    for count, label in ((1, "1 pattern"), (15, "15 patterns")):
        policy = bench.write("walk.dsh", ['use "std/base"', "allow connect, listen none", 'allow write "."',
                                          'expose "." because "only the patterns below count"',
                                          *(f'deny read "**/{name}"' for name in DENIED_NAMES[:count])])
        command = [bench.dshc, "compile", policy, "-t", "bwrap"]
        options = bench.call(command)
        assert [found in options for found in bench.call(search).split()] == [True] * 5
        at_most(bench, f"compile to bwrap among 250,000 files, {label}, against `{shlex.join(search)}`", 0.7,
                command, search, 2)


def scale(bench: Bench) -> None:
    large, small = ([bench.dshc, "check", bench.write(f"{roots}.dsh", large_policy(roots, 100))] for roots in (10_000, 1000))
    at_most(bench, "check 10,000 roots and 100 glob denies, against 1,000 roots", 12, large, small, 2)
    more, less = bench.peak(large), bench.peak(small)
    bench.report("the same, in memory", f"{more / less:.2f} ({more:.0f} to {less:.0f} MB)", "at most 12", more <= 12 * less)
    bench.measure("the larger check alone", large[1:], 1000)
