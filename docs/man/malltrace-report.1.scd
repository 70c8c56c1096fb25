malltrace-report(1)

# NAME

malltrace-report - say where the memory is, why, and what to change

# SYNOPSIS

*malltrace report* [*--brief* | *--json* | *--html* _FILE_ | *--sites*] [*--check*] [*--from* _TIME_] [*--to* _TIME_] [_TRACE_ | _PID_ | _DIRECTORY_]

# DESCRIPTION

Reads the trace of a running, finished or killed process. It gives the answer
first, then a ledger of RSS whose rows add up, the findings with their cures,
and who uses the memory. RSS over time, size classes, lifetimes and the kernel's
memory calls follow.

With no operand it reads the newest trace. A _PID_ that is not traced is read
from outside, with no stop and no write. On glibc that gives the ledger, the
arenas, the sizes of live blocks, and the findings that need no history.

A _DIRECTORY_ of traces, *--tree*, *--unit* or *--cgroup* gives one answer for a
whole service, with shared memory counted once.

A figure is exact unless it is marked. *~* is an estimate, *+/-* the range that
holds the true value 19 times in 20, and *<* an upper bound. What could not be
seen is "not observed", with the reason. Bytes are _allocated_ until they are
freed, and _in use_ if they are also resident. The date in the first line is
that of the last reading, in the reader's time zone.

# OPTIONS

*--brief*
	Print only what fits one screen of 80 by 24: the answer, the gravest
	findings, the best cures and the largest holder.

*--json*
	Print one object. Sizes are bytes, times are nanoseconds from the start of
	the trace, and what was not observed is null.

*--no-arguments*
	Leave the command line out of the JSON and the page; see SECRETS in
	*malltrace*(1).

*--html* _FILE_
	Write one self-contained page, with charts and a flame graph.

*--sites*
	Print the call sites with the highest peaks, each with its whole stack, its
	block sizes and lifetimes, and the share that another thread freed.

*--types*
	Name the C++ types that own an untraced process's blocks. This examines the
	blocks' contents.

*--limit* _N_
	How many sites *--sites* prints, or how many processes of a service. The
	default is 20, and 0 prints all.

*--check*
	Exit with status 3 if there is a warning or a critical finding, and with
	1 if an untraced process's memory may not be read.

*--fail-on* _LEVEL_
	The same, from *note*, *warning* or *critical* on.

*--ignore* _ID_
	Never fail on this finding. Repeat it for several.

*--tree* _PID_
	Take a whole service: this process and its descendants.

*--unit* _NAME_
	The same for the processes of a systemd unit. If it has none, those of its
	instances are taken, so that _postgresql_ finds _postgresql@15-main_.

*--cgroup* _PATH_
	The same for the processes of a cgroup.

*--from* _TIME_
	Leave out what came before.

*--to* _TIME_
	Leave out what came after.

# TIMES

*90*, *1.5s*, *250ms*, *1h 30m*
	Since the start of the trace. A bare number is seconds.

*-5m*
	Before the end of the trace, which for a running process is now.

*14:05*, *14:05:30*, *2024-03-01 14:05*
	Local time, unless a zone follows. With no date, the trace's last day.

_LABEL_
	The first mark of that name from *malltrace_mark*(). For *--to*, the first
	one after the start of the window.

A window narrows RSS, the ledger, who uses it and the findings. Totals, size
classes, lifetimes and the peaks of sites and arenas always cover the whole run.

# FINDINGS

One fires when it costs 10% of RSS and 16 MiB, or 10% of CPU time. They ignore
the teardown before an exit, and the gravest comes first.

*allocator-retention*
	The heap is larger than the program ever needed, as with glibc's arenas.

*past-peak*
	RSS stays at a peak that is over.

*fragmentation*
	Survivors pin pages that are mostly free.

*live-growth*
	Bytes in use keep rising.

*mapping-growth*
	The program's own mappings, or its threads' stacks, keep growing.

*size-class-rounding*
	Blocks take much more than was asked for.

*thread-caches*
	Many threads each keep freed blocks.

*mmap-threshold-drift*
	One large free raised glibc's thresholds.

*lazy-free*
	Pages given back with MADV_FREE still count in RSS.

*huge-pages*
	Huge pages make memory resident that nothing wrote.

*not-malloc*
	Half of RSS or more is outside the allocator.

*bypassed*
	Memory is allocated where the tracer cannot see it.

*memory-limit*
	The cgroup or the machine is running out of memory.

*connection-memory*
	A few of a server's connections hold much of its memory.

*stands-out*, *copy-on-write*
	In a service, one process holds far more than its siblings, or a fork's
	pages are being copied.

*quadratic-decommit*, *refault-churn*, *release-stall*
	Giving memory back to the kernel costs CPU time.

# ENVIRONMENT

*MALLTRACE_DIR*
	Searched for traces, before /dev/shm, $TMPDIR, /tmp and the current
	directory.

*NO_COLOR*
	Turns colour off. Colour is used only on a terminal.

# EXIT STATUS

0 on success, 1 on a failure, 2 for wrong usage, and 3 from *--check* when there
is a warning or worse.

# EXAMPLES

	malltrace report $(pidof mariadbd)

	malltrace report --from -10m --html report.html mariadbd.4711.mtrace

# SEE ALSO

*malltrace*(1), *malltrace-diff*(1), *malltrace-run*(1), *malltrace-export*(1)
