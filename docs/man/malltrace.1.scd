malltrace(1)

# NAME

malltrace - say why a process's RSS exceeds the memory that it uses

# SYNOPSIS

*malltrace* _VERB_ [_OPTION_...] [_ARGUMENT_...]

*malltrace* *--help* | *--version*

*LD_PRELOAD=libmalltrace.so* _COMMAND_...

# DESCRIPTION

*libmalltrace*(7) records what the allocator does for an unmodified program, in
a file that survives SIGKILL. *malltrace* reads such traces, of running, finished
or killed processes. It says where the resident memory is, which setting gets it
back, and how much that will save.

Most verbs take a trace's path or a pid, and default to the newest trace.
*malltrace* _VERB_ *--help* lists a verb's options.

# VERBS

*malltrace-run*(1)
	Run a command under the tracer.

*malltrace-report*(1)
	Say where the memory is, why, and what to change. For a process that is not
	traced, say what /proc alone can tell.

*malltrace-top*(1)
	Show a running process live.

*malltrace-watch*(1)
	Add measurements from outside to a running process's trace.

*malltrace-trim*(1)
	Have a running process give its freed memory back.

*malltrace-attach*(1)
	Start the tracer in a running process.

*malltrace-detach*(1)
	Stop the tracer that *attach* started.

*malltrace-diff*(1)
	Show what changed between two traces.

*malltrace-compare*(1)
	Measure a command on several allocators.

*malltrace-replay*(1)
	Predict other allocators' RSS from a full trace.

*malltrace-export*(1)
	Write pprof, folded stacks, CSV or Prometheus metrics.

*malltrace-pack*(1)
	Make one small file, with symbols, that reads on any machine.

*malltrace-dump*(1)
	Print every record of a trace.

*malltrace-list*(1)
	List the traces.

*malltrace-clean*(1)
	Remove the traces of finished processes.

*malltrace-tune*(1)
	Change a running process's sampling interval.

*malltrace-doctor*(1)
	Say why a preload would not work, and what to do.

# SECRETS

Traces, outputs and messages show a command line with \*\*\* for each secret
that is recognised, also if an earlier version recorded it in clear:

- the value of an option or a variable whose name ends in a word such as
  password, secret, token or key, as in *--encrypt-key=X* and *MYSQL_PWD=X*
- that of a letter which the program is known to take one with, as in
  *mysql -BpX* and *redis-cli -a X*, and of an unknown program's *-p* and *-a*,
  unless it is a port or a file
- a login, as in *-u root:X*, *mysql://root:X@db*, *scott/X@db* and *h=db,p=X*
- the same inside a shell command, a connection string, a header, JSON or SQL,
  and the tokens of some well-known services

No list is complete: a password that stands alone as an operand, for one, is
kept. Before you pass a result on, read its command line, or leave that out with
*--no-arguments* or *MALLTRACE_ARGUMENTS=0*.

# ENVIRONMENT

*MALLTRACE_ARGUMENTS*
	With *0*, every verb leaves the traced command's arguments out of what it
	writes.

*MALLTRACE_DIR*
	Searched for traces, before /dev/shm, *$TMPDIR*, /tmp and the current
	directory.

*NO_COLOR*
	Turns colour off. Colour is only ever used on a terminal.

*libmalltrace*(7) has the variables that the traced program reads.

# EXIT STATUS

0 for success, 1 for a failure, 2 for wrong usage, and 3 when *report --check*
has a finding. *run* exits with its command's status.

# EXAMPLES

Look at a server that is not traced, without stopping it:

```
malltrace report $(pidof mariadbd)
```

Get the lines that trace its next start:

```
malltrace doctor mariadb.service
```

Trace a command, and write a page to attach to a ticket:

```
malltrace run -- sort /etc/services
malltrace report --html report.html
```

# SEE ALSO

*libmalltrace*(7), *ld.so*(8), *mallopt*(3)
