"""Answers the question of `--escalate` on a real terminal: prompt.py DSHC POLICY."""
import sys

from terminal import Terminal

ASK = [sys.argv[1], "run", sys.argv[2], "--escalate", "workspace-write", "--reason", "a\x1b[8m\nb", "--timeout", "2",
       "--", "sh", "-c", "echo it ran$0", "!"]
# What is typed before the question appears, what is typed after it, and the status that dshc must end with.
ANSWERS = [("", "yes\n", 0), ("", "y\n", 125), ("", "\n", 125), ("", "\x04", 125), ("", "\x03", 125),
           ("", "yes", 125), ("yes\n", "", 125)]

for before, after, status in ANSWERS:
    terminal = Terminal(["sh", "-c", 'read -r _; exec "$@"', "sh", *ASK])
    terminal.type("go\n" + before)
    for part in ("reason:    a<U+001B>[8m<U+000A>b", "sh -c 'echo it ran$0' '!'", "write /", "$WORKSPACE", "Type yes"):
        terminal.expect(part)
    terminal.type(after)
    terminal.expect("it ran!" if status == 0 else "dshc: the escalation is refused")
    terminal.expect_status(status)
print(len(ANSWERS), "answers")
