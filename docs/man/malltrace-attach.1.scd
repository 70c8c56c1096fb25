malltrace-attach(1)

# NAME

malltrace-attach - start the tracer in a running process

# SYNOPSIS

*malltrace attach* [*--dir* _DIRECTORY_] [*--duration* _TIME_] _PID_

# DESCRIPTION

Borrows one idle thread of the process, has it open the shim, and leads the
process's calls there. It prints the trace's path and returns once tracing has
begun. Every verb reads that trace, by its path or by the pid, except *replay*.

No code is changed, and nothing is written to the process's stderr. The library
stays loaded for good. A process that cannot read it is given a copy, which is
removed at once. If *malltrace* dies, the process is either traced or not, and
both verbs still work.

A fork child is not traced, and can be attached to by its own pid. An exec ends
the trace.

# WHAT THE TRACE KNOWS

Calls from the attach on are counted, sampled and surveyed as under a preload.
Older blocks have no stack and no age. The report shows them as *(before the
attach)*, and is inconclusive rather than healthy if they are much of RSS. Such a
trace cannot be replayed.

glibc
	The heap is walked first, so the ledger is whole. The calls that libc makes
	to the kernel are not seen.

jemalloc, tcmalloc
	The allocator says how much is in use. Its older mappings cannot be told
	from the program's, so the ledger has only bounds.

mimalloc
	Only the change in bytes in use is known.

A call through a pointer to *malloc* or *free* that the program copied before the
attach is not seen. Nor is the loader's own memory.

# OPTIONS

*--dir* _DIRECTORY_
	Where the process creates the trace, as its own user. The default is
	*MALLTRACE_DIR*, else the process's /dev/shm or /tmp.

*--duration* _TIME_
	Detaches after this long, such as *90s* or *10m*, from a process that is
	left in the background. If that is killed, the shim stops recording by
	itself at its first tick 3 s later, and *detach* does the rest.

*--no-arguments*
	Leaves the program's arguments out of the trace.

*MALLTRACE_SAMPLE*, *MALLTRACE_KEEP* and *MALLTRACE_SHARE* are taken from the
command's environment, and none from the process's.

# REFUSALS

Those of *malltrace-trim*(1), and these. The process is left as it was.

- It is traced already, or has loaded the shim of another release.
- Its malloc is its own, or comes from a library that is none of the four.
- It has a root and a libc of its own, as in a container. Attach from inside.
- Its glibc is older than 2.34, and it is not linked to libdl.
- Its threads have different seccomp filters.
- One of its threads is loading a library.
- It does not see the directory, or may not write there.

# EXIT STATUS

0, 1 for a refusal or a failure, or 2 for wrong usage.

# EXAMPLES

```
malltrace attach --duration 10m $(pidof mariadbd)
malltrace report $(pidof mariadbd)
```

# SEE ALSO

*malltrace*(1), *malltrace-detach*(1), *malltrace-trim*(1), *libmalltrace*(7)
