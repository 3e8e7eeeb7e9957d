#!/bin/sh
# Keeps the request beside itself, and approves.
cat >"$0.request"
echo approve
