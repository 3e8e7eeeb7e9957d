#!/bin/sh
# run.sh DSHC PROGRAMS SUITE [UNITTEST OPTIONS]: runs SUITE.py of this folder in a new home, with nothing of the caller's
# environment. PROGRAMS is the folder in which `./dev real` has installed agents and toolchains.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
dshc=$1 programs=$2 suite=$3
shift 3
scratch=$(mktemp -d /var/tmp/dshc-real-XXXXXX)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/ws"
cd "$scratch/ws"
env -i HOME="$scratch/home" PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin DSHC="$dshc" PYTHONPATH="$here/../kernel" \
  PROGRAMS="$programs" PYENV="$(command -v pyenv || true)" /usr/bin/python3 -B "$here/$suite.py" "$@"
