malltrace-compare(1)

# NAME

malltrace-compare - measure a command on several allocators and settings

# SYNOPSIS

*malltrace compare* [*--backend* _B_]... [*--runs* _N_] [*--json*] [*--html* _FILE_] \-- _COMMAND_...

# DESCRIPTION

Runs _COMMAND_ on each backend in turn, for several rounds, and ranks the backends
by their median peak RSS. Each round starts one backend further down the list.
The first backend is the baseline. Another is recommended only if it saves over 5%
and 4 MiB, and its runs do not overlap the baseline's.

The command has to end by itself. It gets no input, and its output is dropped. It
runs under the tracer, whose pages are not counted; no trace is kept.

The command may be a script that starts a server, loads it and stops it. All its
processes run on the backend. Times are those of all that it waited for, and the
other figures are those of the process with the highest RSS.

A backend on which the command fails, or on which the preload has no effect, is
not run again. Its row gives the cause and the last line of the standard error.

# OPTIONS

*-b*, *--backend* _B_[:_NAME_=_VALUE_,...]
	As for *malltrace-replay*(1), except that allocator settings in the caller's
	environment hold for every row that does not set them. The default is each
	installed allocator.

*-n*, *--runs* _N_
	Runs on each backend. The default is 3.

*--show-output*
	Pass both of the command's outputs on to the standard error.

*--no-arguments*
	Show the command without its arguments. Otherwise their secrets are masked;
	see SECRETS in *malltrace*(1).

*--json*
	Print JSON, with sizes in bytes, times in nanoseconds and null for what is
	not known. *results* has the backends in the order asked for, each with its
	medians, in *ranges* its lowest and highest values, and in *timeline* the
	*time_ns* and *rss_bytes* of a typical run. *columns* has the *name*,
	*heading* and *unit* of each figure.

*--html* _FILE_
	Also write a page with the table and each backend's RSS over time. With *-*,
	write only the page, to standard output.

*-h*, *--help*
	Print a summary.

# COLUMNS

Those of *malltrace-replay*(1), and:

*spread*
	The highest run less the lowest, over the median, of the column before:
	peak RSS or wall time.

*VSZ*
	The largest address space seen. It costs no memory.

*wall*, *user*, *system*
	Elapsed time, and processor time in the program and in the kernel.

# ENVIRONMENT

*MALLTRACE_ONLY*
	Measure only the programs with these names.

# EXIT STATUS

0 on success, 1 if the command failed on any backend, 2 for wrong usage.

# EXAMPLES

	malltrace compare \-- ./load-test

	malltrace compare -b glibc -b glibc:MALLOC_ARENA_MAX=1 -b jemalloc -n 5 \-- ./load-test

# SEE ALSO

*malltrace*(1), *malltrace-replay*(1), *malltrace-run*(1)
