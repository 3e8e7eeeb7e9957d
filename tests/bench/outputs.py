"""Times `build` and `build --check` on projects of 100 and of 1,000 outputs."""
import shutil
import statistics

from timing import AGENT, Bench

TARGETS = ("seatbelt", "windows", "bwrap, format: sh", "landlock")


def write_project(bench: Bench, outputs: int) -> str:
    """Each policy is another one, and has an output for each target."""
    (bench.scratch / str(outputs)).mkdir()
    lines = ["policies:"]
    for number in range(outputs // len(TARGETS)):
        bench.write(f"{outputs}/{number}.dsh", [*AGENT.read_text().splitlines(), f'allow read "/data/{number}"',
                                                'accept needs-files because "only the time counts"'])
        lines += [f"  - source: {number}.dsh", "    outputs:"]
        lines += [f"      - {{target: {target}, path: out/{number}-{index}}}" for index, target in enumerate(TARGETS)]
    return bench.write(f"{outputs}/dshc.yaml", lines)


def run(bench: Bench) -> None:
    projects = {outputs: write_project(bench, outputs) for outputs in (100, 1000)}
    for option in (list[str](), ["--check"]):
        figures = {}
        for outputs, project in projects.items():
            runs = []
            for _ in range(5):
                if not option:
                    shutil.rmtree(bench.scratch / f"{outputs}/out", ignore_errors=True)
                runs.append(bench.usage([bench.dshc, "build", "-q", *option, project]))
            figures[outputs] = [statistics.median(each) for each in zip(*runs)]
        (seconds, megabytes), (less_time, less_memory) = figures[1000], figures[100]
        ratios = seconds / less_time, megabytes / less_memory
        bench.report(f"`{' '.join(['build', *option])}` of 1,000 outputs: 250 policies like agent.dsh, on four targets",
                     f"{seconds:.1f} s, {megabytes:.0f} MB; {ratios[0]:.1f} and {ratios[1]:.1f} times those of 100",
                     "5 s, 200 MB; 12 times", seconds < 5 and megabytes < 200 and max(ratios) <= 12)
