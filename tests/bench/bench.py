"""Measures dshc against its performance budgets, and fails if one is missed. Run it with ./dev bench."""
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import hooks
import launch
import learning
import limits
import live
import network
import other_tools
import outputs
import pages
import ratios
import settings
import transparent
from timing import AGENT, Bench, large_policy


def run(bench: Bench) -> None:
    for target in ("seatbelt", "landlock", "bwrap", "windows"):
        bench.measure(f"compile agent.dsh to {target}", ["compile", str(AGENT), "-t", target], 20, 30)

    bench.measure("`run` of /bin/true under agent.dsh", ["run", str(AGENT), "--", "/bin/true"], 25, 30)
    wrapper = str(bench.scratch / "sandbox.sh")
    bench.call([bench.dshc, "compile", str(AGENT), "-t", "bwrap", "--format", "sh", "--portable", "-o", wrapper])
    took = bench.medians([["dash", wrapper, "/bin/true"]])[0]
    bench.report("/bin/true under the portable wrapper of agent.dsh, with dash", f"{took:.0f} ms", "250 ms", took < 250)
    bench.measure("`verify` agent.dsh", ["verify", str(AGENT)], 2000)

    lines = large_policy(2000, 200)
    old = bench.write("old.dsh", lines)
    new = bench.write("new.dsh", ['allow read "/one/more"', *reversed(lines[:-1])])
    bench.measure("check 2,000 roots and 200 glob denies", ["check", old], 2000)
    bench.measure("diff two such policies: reordered, a root added, a deny dropped", ["diff", old, new],
                  1000, 200, status=1)

    (bench.scratch / "many").mkdir()
    for i in range(100):
        bench.write(f"many/{i}.dsh", [*AGENT.read_text().splitlines(), f'allow read "/data/{i}"'])
    bench.measure("check 100 policies like agent.dsh", ["check", str(bench.scratch / "many")], 1000)

    srt = bench.write("srt.json", [other_tools.SETTINGS["srt"]["denies"]])
    bench.measure("check an srt settings file", ["check", srt], 20, status=1)

    run_of = "?" * 20
    bomb = bench.write("bomb.dsh", [*lines[:2], f'allow read "**/*[ab]{run_of}"',
                                    f'assert deny read "." except "**/*a{run_of}", "**/*b{run_of}"'])
    bench.measure("check `**/*a` and twenty `?`, to `analysis-limit`", ["check", bomb], 2000, status=1)

    forms = ["read src/module{}/main.c", "write build/{}.o", "read ~/.ssh/key{}", "exec /usr/bin/tool{}",
             "write .git/hooks/hook{}", "connect host{}.example.com:443", "env VARIABLE_{}"]
    questions = bench.write("questions", [forms[i % len(forms)].format(i) for i in range(100_000)])
    preset = bench.write("preset.dsh", ['use "preset/coding-agent"'])
    bench.measure("100,000 textual `explain --stdin` queries on preset/coding-agent",
                  ["explain", preset, "--stdin", "--os", "linux"], 1000, questions=questions)


def run_proxy(bench: Bench) -> None:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as server:
        port = server.getsockname()[1]
        threading.Thread(target=network.serve, args=(server,), daemon=True).start()
        agent = AGENT.read_text().splitlines()
        hosts = bench.write("hosts.dsh", [*agent, f'allow connect "localhost:{port}", "example.com:443"'])
        with subprocess.Popen([bench.dshc, "proxy", hosts], stdout=subprocess.PIPE, text=True,
                              env={"PATH": "/usr/bin"}) as proxy:
            assert proxy.stdout
            proxy_port = int(proxy.stdout.readline().rpartition(":")[2])
            try:
                megabytes = network.peak_with_connections(proxy.pid, proxy_port, port, 500)
                pairs = [(network.rate(None, port), network.rate(proxy_port, port)) for _ in range(5)]
            finally:
                proxy.kill()
    bench.report("the proxy with 500 connections", f"{megabytes:.0f} MB", "100 MB", megabytes < 100)
    direct, proxied = (statistics.median(each) for each in zip(*pairs))
    bench.report("a tunnel, against a direct transfer", f"{proxied:.1f} of {direct:.1f} GB/s", "half",
                 proxied >= direct / 2)
    commands = [[bench.dshc, "run", policy, "--", "/bin/true"] for policy in (str(AGENT), hosts)]
    added = bench.added(commands)
    bench.report("what the proxy adds to `run`", f"{added:.1f} ms", "5 ms", added < 5)


def run_live(bench: Bench) -> None:
    launches = [[bench.dshc, "run", str(AGENT), *option] for option in (list[str](), ["--live"])]
    added = bench.added([[*each, "--", "/bin/true"] for each in launches])
    bench.report("what `--live` adds to `run`, in an empty project", f"{added:.1f} ms", "15 ms", added < 15)
    live.make_project(bench.scratch / "ws", bench.environment)
    for label, command, most in (("`git status`", ["git", "status"], 1.5), ("a C build", live.BUILD, 1.2)):
        bound, viewed, megabytes = live.observe(launches, command, bench.scratch / "ws", bench.environment)
        plain, served = statistics.median(bound[1:]), statistics.median(viewed[1:])
        bench.report(f"{label} among 50,000 files, `--live` against a bind",
                     f"warm {served:.0f} to {plain:.0f} ms, cold {viewed[0]:.0f} to {bound[0]:.0f} ms; "
                     f"server {megabytes:.0f} MB",
                     f"{most} times when warm, 200 MB", served < most * plain and megabytes < 200)


def main() -> int:
    parts = {"commands": run, "start": launch.start, "work": launch.work, "walk": ratios.walk, "scale": ratios.scale,
             "proxy": run_proxy, "network": transparent.run, "live": run_live, "hooks": hooks.run, "build": outputs.run,
             "learn": learning.run, "settings": settings.run, "pages": pages.run, "limits": limits.run}
    if unknown := set(sys.argv[2:]) - set(parts):
        sys.exit(f"no part is called {unknown.pop()}; choose among {', '.join(parts)}")
    print("| Work | Measured | Budget |\n|---|---|---|")
    missed = False
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            bench = Bench(str(Path(sys.argv[1]).resolve()), Path(scratch))
            parts[name](bench)
            missed |= bench.missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
