"""harness.py SECONDS COMMAND...: runs a command under the project's policy, and says what became of it."""
import json
import os
import subprocess
import sys

seconds, *command = sys.argv[1:]
reader, writer = os.pipe()
with subprocess.Popen(["dshc", "run", "--status-fd", str(writer), "--time-limit", seconds, "--", *command],
                      pass_fds=[writer]):
    os.close(writer)
    outcome = "dshc failed"
    for event in map(json.loads, open(reader, encoding="utf-8")):
        if event["event"] == "denial":
            print("denied:", event["axis"], event["subject"].removeprefix(os.getcwd() + "/"))
        elif event["event"] == "refused":
            outcome = f"not run: {event['message']}"
        elif event["event"] == "ended":
            outcome = f"ended: {event['cause']}, status {event['status']}"
print(outcome)
