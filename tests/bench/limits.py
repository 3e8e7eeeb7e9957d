"""The slowest inputs that are known for each reader. dshc has to answer or refuse each within 5 s and 1 GiB.

Each input repeats one rule, with a number in the place of `#`. It is tried at several sizes, since the largest may pass a
limit on size, and so be refused sooner than a smaller one is answered. LIMITS_ONLY, a regular expression, picks inputs by
name and prints a line for each run.
"""
import json
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from timing import Bench

COUNTS = (3_000, 12_000, 48_000, 190_000)
SECONDS = 5
MEGABYTES = 1024
POLICY = 'use "std/base"\nallow connect, listen none\n'
PROFILE = "(version 1)(deny default)"
SANDBOX = '{"sandbox": {"enabled": true}, '


@dataclass
class Input:
    name: str
    # Where the file goes, from the workspace.
    path: str
    arguments: list[str]
    text: Callable[[int], str]


def repeated(template: str, separator: str = "") -> Callable[[int], str]:
    """What stands between « and » is repeated."""
    def text(count: int) -> str:
        return re.sub("«(.*?)»", lambda part: separator.join(part[1].replace("#", str(i)) for i in range(count)), template,
                      flags=re.DOTALL)
    return text


def settings(tool: str, name: str, template: str) -> Input:
    return Input(f"{tool}: {name}", "input", ["check", "--from", tool, "input"],
                 repeated(template, "," if template.startswith("{") else ""))


def policy(name: str, template: str, *command: str) -> Input:
    return Input(f"{' '.join(command) or 'check'}: {name}", "input.dsh", [*(command or ["check"]), "input.dsh"],
                 repeated(POLICY + template))


def srt(name: str, reading: str, writing: str = '"allowWrite": [], "denyWrite": []') -> Input:
    return settings("srt", name, '{"network": {"allowedDomains": [], "deniedDomains": []}, "filesystem": {%s, %s}}'
                    % (reading, writing))


def agents_settings() -> Iterator[Input]:
    def claude(name: str, rules: str, start: str = "{") -> Input:
        return settings("claude", name, start + '"permissions": {%s}}' % rules)

    yield claude("commands", '"allow": [«"Bash(t# *)"»]')
    yield claude("commands that start with a wildcard", '"allow": [«"Bash(* t# *)"»]')
    yield claude("equal commands", '"allow": [«"Bash(python3 *)"»]')
    yield claude("beaten commands", '"allow": [«"Bash(t# *)"»], "deny": ["Bash(t*)"]')
    yield claude("many wildcards", '"allow": [«"Bash(*a*a*a*a*a*a*a*b#)"»]',
                 '{"sandbox": {"enabled": true, "excludedCommands": ["*a*b*a*b*a*b*a*"]}, ')
    yield claude("denied globs", '"deny": [«"Read(./**/t#/*.x)"»]', SANDBOX)
    yield claude("denied paths", '"deny": [«"Read(~/t#)"»]', SANDBOX)
    yield claude("domains", '"allow": [«"WebFetch(domain:h#.example.com)"»]', SANDBOX)
    yield claude("rules that are not consulted", '"allow": [«"Write(./t#)"»]')
    yield settings("claude", "passwords and findings", '{"permissions": {«"allw#": "token=abcdefg#"»}}')
    yield settings("claude", "passwords in rules", '{"permissions": {"allow": [«"Write(./token=abcdefg#/x)"»]}}')
    yield settings("claude", "hooks", '{"hooks": {"PreToolUse": [«{"matcher": "Bash|a#.*", '
                   '"hooks": [{"type": "command", "command": "sh s/h#.sh"}]}»]}}')
    yield srt("reopened paths", '"denyRead": [«"/d#"»], "allowRead": [«"/d#/x"»]')
    yield srt("reopened globs", '"denyRead": [«"/*d#"»], "allowRead": [«"/*#/x"»]')
    yield srt("writable paths", '"denyRead": []', '"allowWrite": [«"/d#"»], "denyWrite": []')
    yield settings("opencode", "commands", '{"permission": {"bash": {«"t# *": "allow", "t#*": "deny"»}}}')
    yield settings("opencode", "agents", '{"permission": {"bash": {«"t# *": "deny"»}}, '
                   '"agent": {«"a#": {"permission": {"edit": "deny"}}»}}')
    yield settings("codex", "nested paths", 'default_permissions="p"\n[permissions.p.filesystem]\n'
                   '«"/d#"="write"\n"/d#/x"="none"\n»')
    yield settings("codex", "denied paths", 'default_permissions="p"\n[permissions.p.filesystem]\n«"/#"="none"\n»')
    yield settings("codex", "one long line", 'sandbox_mode="workspace-write"\n[sandbox_workspace_write]\n'
                   'writable_roots=[«"/d#",»]')
    yield settings("codex-rules", "rules", '«prefix_rule(["t#"], "allow")\n»')
    yield settings("codex-rules", "alternatives", '«prefix_rule([["a#", "b"], ["c", "d"], ["e", "f"]], "allow")\n»')
    yield settings("codex-rules", "loops", 'L=[«"#",»]\nfor a in L:\n  for b in L:\n    prefix_rule([a, b], "allow")\n')
    yield settings("codex-rules", "variables", '«v# = ["x"]\n»«prefix_rule(v#, "allow")\n»')
    yield settings("codex-rules", "examples", 'prefix_rule([[«"a#",»]], "allow", not_match=[«"b#",»])')
    rule = '[[rule]]\ntoolName="run_shell_command"\ndecision="deny"\npriority=1\n'
    yield settings("gemini-policy", "regular expressions", "«" + rule + 'commandRegex="(a|b#){300}.*"\n»')
    yield settings("gemini", "commands", '{"tools": {"allowed": [«"run_shell_command(t#)"»]}}')
    yield settings("cursor", "commands", '{"permissions": {"allow": [«"Shell(t#)"»], "deny": [«"Read(**/t#)"»]}}')


def profiles() -> Iterator[Input]:
    for name, rules in {
        "paths": '«(allow file-read* (subpath "/d#"))\n»',
        "nested paths": '«(allow file-read* (subpath "/d#"))(deny file-read* (subpath "/d#/x"))\n»',
        "one long rule": '(allow file* «(literal "/d#")»)(deny file-write* «(literal "/e#")»)',
        "regular expressions": '«(allow file-read* (regex "/a#/.*x"))(deny file-read* (regex "/b#/.*x"))\n»',
        "alternatives": '«(allow file-read* (regex "^/(a|b#)(c|d)(e|f)(g|h)(i|j)(k|l)$"))\n»',
        "switches": '«(if (param "P#") (allow file-read* (subpath "/d#")))\n»',
        "exclusions": '«(allow file-read* (require-all (subpath "/d") (require-not (subpath "/d/#"))))\n»',
        "definitions": '«(define v# "/d#")»«(allow mach-lookup (global-name v#))»',
        "links": '«(allow file-read-metadata (literal "/tmp/a#") (literal "/private/tmp/b#"))»',
        "doubling": '(define a "xxxxxxxx")«(set! a (string-append a a))»',
    }.items():
        yield settings("sbpl", name, PROFILE + rules)


def policies() -> Iterator[Input]:
    modes = "".join(f'mode m{i} {{ allow read "/m{i}" }}\n' for i in range(256)) + "default mode m0\n"
    shapes = {
        "paths": '«allow read "/d#"\n»',
        "globs in one directory": '«allow read "/d/*#*"\n»',
        "equal rules": '«allow read "/d"\n»',
        "256 modes": modes + '«allow read "/d#"\n»',
        "denies and assertions": '«deny write "~/**/d#"\nassert deny write "~/x/d#"\n»',
        "exceptions": 'allow write «"~/d#", »"/x" except «"~/d#/x", »"/y"\n',
        "acceptances": '«allow read "~/Documents/#"\naccept personal-readable for "~/Documents/#" because "x"\n»',
        "secrets": 'allow read "/d"\n«secret "/d/#"\n»',
        "unused acceptances": '«accept personal-readable for "/#" because "x"\nset s# = "/x"\n»',
        "hosts": '«allow connect "h#.example.com:443"\n»',
    }
    for name, rules in shapes.items():
        yield policy(name, rules)
        for target in ("seatbelt", "windows"):
            yield policy(name, rules, "compile", "-t", target)


def machines_files() -> Iterator[Input]:
    def index(count: int) -> str:
        entries = (bytes(60) + struct.pack(">H", 17) + b"%012d/.env\0" % i for i in range(count))
        return (b"DIRC" + struct.pack(">II", 2, count) + b"".join(entries)).decode("utf-8", "surrogateescape")

    run = ["run", "policy.dsh", "--", "true"]
    yield Input("git: includes", ".git/config", run, repeated("«[include]\npath = config\n»"))
    yield Input("git: submodules", ".git/config", run, repeated('«[submodule "s#"]\nurl = u\n[core]\nworktree = w#\n»'))
    yield Input("git: index", ".git/index", run, index)
    for name, command in (("run", run), ("init", ["init"])):
        yield Input(f"{name}: npm's registries", ".npmrc", command, repeated("«@s#:registry=https://h#.example.com/\n»"))
    yield Input("dshc.yaml: exclusions", "dshc.yaml", ["check", "."], repeated("exclude: [«e#, »last]\n"))
    yield Input("dshc.yaml: acceptances", "dshc.yaml", ["check", "policy.dsh"],
                repeated("accept:\n«- {file: f#, code: ignored-rule, because: x}\n»"))
    yield Input("dshc.yaml: policies", "dshc.yaml", ["check", "policy.dsh"],
                repeated("policies:\n«- {source: p#.dsh}\n»"))


def measure(bench: Bench, each: Input, count: int) -> tuple[float, float, str]:
    """The seconds and megabytes of one run in a new workspace, and the first error that it prints."""
    shutil.rmtree(bench.directory)
    bench.directory.mkdir()
    bench.call(["git", "init", "-q"])
    (bench.directory / "package.json").write_text(json.dumps({"name": "x"}))
    if each.arguments != ["init"]:
        (bench.directory / "policy.dsh").write_text('use "preset/coding-agent"\nuse "std/tools/node"\n')
    (bench.directory / each.path).write_text(each.text(count), "utf-8", "surrogateescape")
    usage, output = bench.scratch / "usage", bench.scratch / "output"
    with output.open("w") as file:
        status = subprocess.call(["time", "-f", "%e %M", "-o", usage, "timeout", str(2 * SECONDS), bench.dshc,
                                  *each.arguments], cwd=bench.directory, env=bench.environment, stdout=file, stderr=file)
    if status > 125 or "internal error" in output.read_text(errors="replace"):
        sys.exit(f"{each.name}, {count} times: status {status}")
    seconds, kilobytes = usage.read_text().split()[-2:]
    error = re.search(r"(error\[|dshc: ).*", output.read_text(errors="replace"))
    return float(seconds), int(kilobytes) / 1024, error[0] if error else ""


def run(bench: Bench) -> None:
    only = os.environ.get("LIMITS_ONLY")
    for label, inputs in (("agents' settings", agents_settings()), ("Seatbelt profiles", profiles()),
                          ("policies", policies()), ("git's, npm's and the project's files", machines_files())):
        results = []
        for each in (each for each in inputs if re.search(only or "", each.name)):
            for count in COUNTS:
                seconds, megabytes, error = measure(bench, each, count)
                results.append((seconds, megabytes))
                if only or seconds >= SECONDS or megabytes >= MEGABYTES:
                    print(f"{each.name}, {count} times: {seconds} s, {megabytes:.0f} MB; {error[:70]}", file=sys.stderr)
        if results:
            seconds, megabytes = max(each[0] for each in results), max(each[1] for each in results)
            bench.report(f"the worst of {len(results)} large inputs: {label}", f"{seconds:.1f} s, {megabytes:.0f} MB",
                         f"{SECONDS} s, 1 GiB", seconds < SECONDS and megabytes < MEGABYTES)
