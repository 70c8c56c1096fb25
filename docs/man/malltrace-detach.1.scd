malltrace-detach(1)

# NAME

malltrace-detach - stop the tracer that attach started

# SYNOPSIS

*malltrace detach* _PID_

# DESCRIPTION

Borrows one idle thread of the process, which takes a last survey, ends the trace
and leads the process's calls back to its allocator. It prints the trace's path.
The trace's state is *detached*, and the pid no longer names it. Like any finished
trace it may be removed to make room, so keep it with *malltrace-pack*(1).

The library stays loaded, since the program may have copied a pointer into it. It
passes such calls on, and serves the next attach.

A process that was started with the shim is refused.

# EXIT STATUS

0, 1 for a refusal or a process that is not attached, or 2 for wrong usage.

# SEE ALSO

*malltrace*(1), *malltrace-attach*(1)
