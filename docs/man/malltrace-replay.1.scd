malltrace-replay(1)

# NAME

malltrace-replay - predict a traced program's RSS on other allocators and settings

# SYNOPSIS

*malltrace replay* [*--backend* _B_]... [*--json*] [*--html* _FILE_] [_TRACE_|_PID_]

# DESCRIPTION

Makes a trace's allocations and frees again, once for each backend and each time
in a fresh process, and ranks the backends by peak RSS. The trace may be of a
running process. With no operand, the newest is used.

A full trace, from *malltrace run --full*, has every call. A default trace has a
history of samples, and each is replayed as the many blocks that it stands for.
A default trace in format version 1 has none, and cannot be replayed.

A replay keeps which thread made each call, thread exits, the touched part of
large blocks, and the passing of time. To the heap's RSS it adds what was
recorded outside the heap. The worker's own memory is not counted.

The recorded backend is always replayed too, with its recorded settings. If that
misses the recorded RSS by more than 10% and 2 MiB, at the peak or at the end,
the prediction is not to be trusted, and no saving or choice is given.

A replay takes about as much memory as the recorded heap did, and says so first.
It leaves a tenth of what is available, and at least 128 MiB, to other
processes, and is refused if it would not fit. What is available is the least of
MemAvailable and the room in its own cgroup. A backend is stopped before it
takes more, or when others take half of what was left to them.

# OPTIONS

*-b*, *--backend* _B_[:_NAME_=_VALUE_,...]
	*glibc*, *jemalloc*, *tcmalloc*, *mimalloc* or a library's path, then any
	environment variables. A variable starts at a colon, comma or blank that an
	upper-case _NAME_= follows, so values may hold colons and commas. Repeat the
	option, or list plain names with commas. Allocator settings in the caller's
	environment are not passed on.

	The default is each installed allocator, and these cures:
	MALLOC_ARENA_MAX=1, MALLOC_ARENA_MAX=2, MALLOC_MMAP_THRESHOLD_=131072,
	MALLOC_TRIM_THRESHOLD_=131072, MALLOC_CONF=dirty_decay_ms:0 and TCMALLOC_RELEASE_RATE=10.

*--json*
	Print JSON, with sizes in bytes and null for what is not known. *results*
	has the backends in the order asked for, each with a *timeline* of *time_ns*
	and *rss_bytes*. *columns* has the *name*, *heading* and *unit* of each
	figure. *recorded* has the recorded run's peak and end, its replay,
	*replay_error* and *end_replay_error*. Where *trusted* is false, *choice* and
	each *peak_change* are null.

*--html* _FILE_
	Also write a page with the table and each backend's RSS over time. With *-*,
	write only the page, to standard output.

*--real-time*
	Wait through the recorded pauses, up to 30 s each. Without this, the
	allocator is given the recorded time when it asks, and the replay does not
	wait. A library given by its path, and an allocator that has a thread of its
	own, always get real time. Of a default trace, only the last two minutes are
	waited for.

*-h*, *--help*
	Print a summary.

# COLUMNS

*change*
	Of peak RSS, against the recorded backend's replay.

*end RSS*
	Now, or at the end of a finished run, before any teardown. In the JSON,
	*final_rss_bytes* is after the teardown. Among backends that peak alike, one
	that ends clearly lower is chosen.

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
replayed. A full trace ends at the first lost event, and a fork child's inherited
blocks are added as they were. Samples miss the rare small blocks that pin a
heap, and their differences of under 15% do not rank.

A trace is not trusted to name code: a recorded library outside the system's
directories is loaded only if *--backend* names it too.

# EXIT STATUS

0 on success, 1 if the trace cannot be replayed, the memory is not there, or a
backend that was asked for failed, 2 for wrong usage.

# EXAMPLES

	malltrace replay $(pidof mariadbd)

	malltrace replay -b glibc:MALLOC_ARENA_MAX=2 -b jemalloc:MALLOC_CONF=dirty_decay_ms:0,narenas:1 db_bench.4242.mtrace

# SEE ALSO

*malltrace*(1), *malltrace-run*(1), *malltrace-compare*(1)
