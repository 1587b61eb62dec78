#!/bin/sh
# exits.sh STATUS COMMAND...: runs the command, and fails unless it exits with that status.
expected=$1
shift
"$@"
actual=$?
[ "$actual" -eq "$expected" ] && exit 0
echo "expected exit status $expected, not $actual" >&2
exit 1
