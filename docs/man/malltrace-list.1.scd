malltrace-list(1)

# NAME

malltrace-list - list the traces

# SYNOPSIS

*malltrace list* [*--json*] [_DIRECTORY_...]

# DESCRIPTION

Lists traces by their start, oldest first, with the space that each really
takes. The default is the current directory and *MALLTRACE_DIR*, or, if that is
not set, /dev/shm, *$TMPDIR* and /tmp. The private directories of
*malltrace-run*(1) are searched too. Symbolic links are passed over, and a
.mtrace file that does not open is named on stderr with the cause.

The last trace in the default list is the one that other verbs take when they
are given none.

# OPTIONS

*--json*
	Print _traces_[]{_path_, _pid_, _name_, _state_, _backend_,
	_start_realtime_ns_, _stored_bytes_, _full_, _packed_}.

# STATES

*running*
	The process is alive, or was when this file was packed.

*exited*
	It called *exit*(3) or *\_exit*(2), or returned from main.

*replaced*
	It called exec. The new program has its own trace.

*detached*
	*malltrace-detach*(1) ended the trace, and the process went on.

*unfinished*
	A signal ended it, as the OOM killer's does. A plain copy of a running
	process's trace looks the same, and so does a Go program that exited, unless
	*malltrace run* started it.

# EXIT STATUS

0, 1 if a directory cannot be listed, or 2 for wrong usage.

# EXAMPLES

```
malltrace list
malltrace list --json /var/lib/mysql-traces
```

# SEE ALSO

*malltrace*(1), *malltrace-clean*(1), *malltrace-report*(1)
