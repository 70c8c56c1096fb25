malltrace-export(1)

# NAME

malltrace-export - write a trace as pprof, folded stacks, CSV or Prometheus metrics

# SYNOPSIS

*malltrace export* *--format* _FORMAT_ [*-o* _FILE_] [_TRACE_|_PID_]

# DESCRIPTION

Writes a trace for another tool to read. The process may be running, finished or
killed. With no operand, the newest trace is used.

Stacks and lifetimes come from sampled blocks, and are already scaled up to
estimates of all blocks. Bytes are usable bytes unless a name says otherwise.
Control characters in names are spelt out, as in *\\x1b*.

# OPTIONS

*-f*, *--format* _FORMAT_
	*pprof*: a gzipped profile with the sample types alloc_objects,
	alloc_space, inuse_objects, inuse_space and peak_space. It is not written
	to a terminal.

	*folded*: one stack a line, outermost frame first, and its bytes.

	*csv*: one table, with a row of headings. What was not observed is an empty
	cell. Text that a spreadsheet would take for a formula gets a leading
	apostrophe.

	*prometheus*: metrics in the text format. What was not observed has no
	series.

*-o*, *--output* _FILE_
	Write to _FILE_ instead of standard output. It appears whole or not at all,
	with mode 0600; Prometheus metrics get 0644, for node_exporter.

*--measure* _BYTES_
	What the numbers of *folded* are. *peak*, the default: the most that each
	stack ever had in use. *rss-peak*: in use when RSS was highest.
	*live*: in use when the trace ends. *allocated*: all that
	was allocated.

*--table* _TABLE_
	Which table *csv* writes: *sites* (the default), *timeline*, *ledger*,
	*size-classes*, *lifetimes* or *arenas*.

*-h*, *--help*
	Print a summary.

# ENVIRONMENT

*MALLTRACE_DEBUG_DIRS*
	Directories, separated by colons, to search for debug files before
	/usr/lib/debug.

*DEBUGINFOD_URLS*
	Servers to ask for debug files. None is asked unless this is set.

# EXIT STATUS

0 on success, 1 on failure, 2 for wrong usage.

# EXAMPLES

	malltrace export --format pprof -o heap.pb.gz mariadbd.4242.mtrace++
go tool pprof -top heap.pb.gz

	malltrace export --format csv --table ledger -o ledger.csv 4242

# SEE ALSO

*malltrace*(1), *malltrace-report*(1), *malltrace-watch*(1)
