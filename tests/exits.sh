# Runs a command with its two outputs joined, and fails unless it exits with this status.
wanted=$1
shift
"$@" 2>&1
status=$?
[ $status = "$wanted" ] || echo "exit status $status, not $wanted" >&2
[ $status = "$wanted" ]
