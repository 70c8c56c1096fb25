malltrace-clean(1)

# NAME

malltrace-clean - remove the traces of finished processes

# SYNOPSIS

*malltrace clean* [*--all*] [*--dry-run*] [_DIRECTORY_...]

# DESCRIPTION

Removes the traces of processes that exited or called exec. Of killed processes
it keeps the newest and the largest, by the rule under SPACE in
*libmalltrace*(7). The default directory is
*MALLTRACE_DIR*, or, if that is not set, /dev/shm, *$TMPDIR* and /tmp. To clean
the current directory, name it.

It never removes the trace of a running process, even one in another container,
nor a file that does not open as a trace.

# OPTIONS

*-a*, *--all*
	Also remove what is otherwise kept as evidence: the traces of those
	killed processes, those that *malltrace-run*(1) could not move to its *--dir*, and
	the files that *malltrace-pack*(1) made.

*-n*, *--dry-run*
	Print the paths that would be removed, and remove nothing.

# EXIT STATUS

0, 1 if a directory cannot be listed or a trace cannot be removed, or 2 for
wrong usage.

# EXAMPLES

```
malltrace clean
malltrace clean --all --dry-run .
```

# SEE ALSO

*malltrace*(1), *malltrace-list*(1), *libmalltrace*(7)
