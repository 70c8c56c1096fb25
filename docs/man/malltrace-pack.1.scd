malltrace-pack(1)

# NAME

malltrace-pack - make one small file of a trace that reads on any machine

# SYNOPSIS

*malltrace pack* [*-o* _FILE_] [*--no-events*] [*--types*] [_TRACE_ | _PID_]

# DESCRIPTION

Compresses a trace, and adds the function, file and line of every frame. Every
verb reads the result without the binaries. Pack on the machine that ran the
program, and before an upgrade replaces it: a binary that has changed or is
missing is named on stderr, and its frames stay as offsets.

The default is the newest trace. That of a running process is packed as it is at
that moment. As root, *pack* _PID_ also rescues a trace that was deleted while
its process runs. Of a process that is not traced, it keeps what a report would
show now.

The file has mode 0600. It holds no heap contents, but it does hold the command
line, with secrets masked, and the names of threads, files and functions.

# OPTIONS

*-o*, *--output* _FILE_
	The default is _NAME_._PID_.packed.mtrace, in the current directory. A
	symbolic link and a trace that the shim wrote are never replaced.

*--no-arguments*
	Leave out the command line; see SECRETS in *malltrace*(1).

*--no-events*
	Leave out a full trace's events. The result is a sampled trace, which is
	replayed from its history.

*--types*
	Also keep the C++ types that own an untraced process's blocks.

# EXIT STATUS

0, 1 for a failure, or 2 for wrong usage.

# EXAMPLES

```
malltrace pack $(pidof mariadbd) -o ticket-1234.mtrace
malltrace report ticket-1234.mtrace
```

# SEE ALSO

*malltrace*(1), *malltrace-report*(1), *malltrace-list*(1)
