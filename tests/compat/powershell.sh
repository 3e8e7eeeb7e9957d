#!/bin/sh
# Runs a PowerShell script, without the calls that pwsh would make to the network.
POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off LANG=C.UTF-8 NO_COLOR=1 \
  exec pwsh -NoProfile -NonInteractive -File "$@"
