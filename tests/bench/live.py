"""A project for comparing `run --live` with plain binds."""
import subprocess
from pathlib import Path

from network import peak_memory

# For each line of input, runs its arguments and prints the milliseconds that took.
TIMER = """
import subprocess, sys, time
for _ in sys.stdin:
    began = time.perf_counter()
    subprocess.run(sys.argv[1:], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    print((time.perf_counter() - began) * 1000, flush=True)
"""
BUILD = ["sh", "-c", "cd c && gcc -O1 -c *.c && gcc *.o -o main"]


def make_project(root: Path, environment: dict[str, str]) -> None:
    """50,000 tracked files in 5,000 directories, and twenty C files."""
    for number in range(5000):
        directory = root / f"d{number // 100}/e{number % 100}"
        directory.mkdir(parents=True)
        for file in range(10):
            (directory / f"f{file}").write_text(f"{file}\n")
    (root / "c").mkdir()
    for number in range(20):
        name = f"f{number}" if number else "main"
        (root / f"c/{number}.c").write_text(f'#include <stdio.h>\nint {name}(void) {{ return puts(""); }}\n')
    # Without the pause, git would read again each file that is as new as its index.
    subprocess.run("git init -q && sleep 1 && git add -A && git -c user.name=b -c user.email=b@example.com -c gc.auto=0 "
                   "commit -qm all", shell=True, cwd=root, env=environment, check=True)


def time_once(timer: subprocess.Popen[str]) -> float:
    assert timer.stdin and timer.stdout
    print(file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def observe(launches: list[list[str]], command: list[str], root: Path,
            environment: dict[str, str]) -> tuple[list[float], list[float], float]:
    """Nine runs within a plain and a live launch, taking turns; and the server's peak in megabytes."""
    plain, served = (subprocess.Popen([*launch, "--", "/usr/bin/python3", "-c", TIMER, *command], cwd=root,
                                      env=environment, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      stderr=subprocess.DEVNULL) for launch in launches)
    with plain, served:
        pairs = [(time_once(plain), time_once(served)) for _ in range(9)]
        server = subprocess.check_output(["pgrep", "-x", "dshc-live", "-P", str(served.pid)], text=True).strip()
        peak = peak_memory(int(server))
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs], peak
