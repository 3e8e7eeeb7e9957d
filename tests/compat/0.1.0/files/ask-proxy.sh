#!/bin/sh
# Starts the proxy that its arguments name, asks it for a host that no policy here allows, and prints the HTTP status.
mkfifo url
"$@" >url &
proxy=$!
exec 3<url
if ! read -r url <&3; then
  wait "$proxy"
  exit
fi
curl -s -o /dev/null -w '%{http_code}\n' -x "$url" http://denied.invalid/
kill "$proxy"
