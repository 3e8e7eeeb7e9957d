#!/bin/sh
# run.sh DSHC [UNITTEST OPTIONS]: runs the tests of this folder in a new home, with nothing of the caller's environment.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
dshc=$1
shift
scratch=$(mktemp -d /var/tmp/dshc-real-XXXXXX)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
mkdir "$scratch/home" "$scratch/ws"
cd "$scratch/ws"
env -i HOME="$scratch/home" PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin DSHC="$dshc" PYTHONPATH="$here/../kernel" \
  /usr/bin/python3 -B "$here/clients.py" "$@"
