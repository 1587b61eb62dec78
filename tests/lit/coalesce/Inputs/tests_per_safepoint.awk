# Reads the output of --counts. Succeeds if there was at most one state test on entry and one after
# each safepoint.
$1 == "state-tests:" { tests = $2; seen = 1 }
$1 == "runtime.allocate:" || $1 == "runtime.poll:" { safepoints += $2 }
END { exit !(seen && tests <= 1 + safepoints) }
