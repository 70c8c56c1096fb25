malltrace-replay(1)

# NAME

malltrace-replay - predict a recorded program's RSS on other allocators and settings

# SYNOPSIS

*malltrace replay* [*--backend* _B_]... [*--json*] [*--html* _FILE_] [_TRACE_]

# DESCRIPTION

Makes the allocations and frees of a full trace again, once for each backend and
each time in a fresh process, and ranks the backends by peak RSS. The trace comes
from *malltrace run --full*. With no operand, the newest trace is used.

A replay keeps which thread made each call, the order across threads to 1 ms,
thread exits, the touched part of each block of 64 KiB or more, and the passing
of time. To the heap's RSS it adds what was recorded outside the heap. The
worker's own memory is not counted.

The recorded backend is always replayed too, with its recorded settings. How far
that replay is from the recorded peak is printed as a check on the other rows.

A replay needs as much memory as the backend under test takes. It stops a backend
that reaches nine tenths of the available memory.

# OPTIONS

*-b*, *--backend* _B_[:_NAME_=_VALUE_,...]
	*glibc*, *jemalloc*, *tcmalloc*, *mimalloc* or a library's path, then any
	environment variables. A variable starts at a colon, comma or blank that an
	upper-case _NAME_= follows, so values may hold colons and commas. Repeat the
	option, or list plain names with commas. Allocator settings in the caller's
	environment are not passed on.

	The default is each installed allocator, and these cures:
	MALLOC_ARENA_MAX=1, MALLOC_ARENA_MAX=2, MALLOC_TRIM_THRESHOLD_=131072,
	MALLOC_CONF=dirty_decay_ms:0 and TCMALLOC_RELEASE_RATE=10.

*--json*
	Print JSON, with sizes in bytes and null for what is not known. *results*
	has the backends in the order asked for, each with a *timeline* of *time_ns*
	and *rss_bytes*. *columns* has the *name*, *heading* and *unit* of each
	figure. *recorded* has the recorded run's peak, its replay and
	*replay_error*.

*--html* _FILE_
	Also write a page with the table and each backend's RSS over time. With *-*,
	write only the page, to standard output.

*--real-time*
	Wait through the recorded pauses, up to 30 s each. Without this, the
	allocator is given the recorded time when it asks, and the replay does not
	wait. A library given by its path, and an allocator that has a thread of its
	own, always get real time.

*-h*, *--help*
	Print a summary.

# COLUMNS

*change*
	Of peak RSS, against the recorded backend's replay.

*final RSS*
	When the trace ends, which is after any teardown that the program does.

*RSS/live*
	Peak RSS over the recorded peak of bytes in use.

*madvise*, *advised*
	The allocator's calls, and the sum of their lengths. A backend that advises
	over four times its peak RSS away again, with no use in between, is said to
	have a storm and is not recommended.

# LIMITS

A replay says nothing about speed or lock contention, about loads that the trace
does not hold, or about how the program reacts to its allocator. It uses this
machine's libraries and processor count. Calls to *mallopt*(3) and mallctl are not
replayed. It ends at the first lost event. A fork child's inherited blocks are
added as they were.

A trace is not trusted to name code: a recorded library outside the system's
directories is loaded only if *--backend* names it too.

# EXIT STATUS

0 on success, 1 if the trace cannot be replayed or a backend that was asked for
failed, 2 for wrong usage.

# EXAMPLES

	malltrace replay db_bench.4242.mtrace

	malltrace replay -b glibc:MALLOC_ARENA_MAX=2 -b jemalloc:MALLOC_CONF=dirty_decay_ms:0,narenas:1 db_bench.4242.mtrace

# SEE ALSO

*malltrace*(1), *malltrace-run*(1), *malltrace-compare*(1)
