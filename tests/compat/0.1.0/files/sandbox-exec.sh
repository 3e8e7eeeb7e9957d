#!/bin/sh
# Stands in for macOS's sandbox-exec: ignores the profile, and has dshc enforce enforced.dsh from this folder.
here=$(dirname "$0")
defines=
while [ "$1" = -D ]; do
  defines="$defines -D $2"
  shift 2
done
shift 2
# shellcheck disable=SC2086 # a list of words
exec "$here/../bin/dshc" run -q "$here/enforced.dsh" $defines "$@"
