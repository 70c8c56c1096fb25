malltrace-run(1)

# NAME

malltrace-run - run a command under the tracer

# SYNOPSIS

*malltrace run* [_OPTION_...] [*--*] _COMMAND_...

# DESCRIPTION

Runs _COMMAND_ with the shim preloaded, and leaves one trace for each process
and each exec as _NAME_._PID_.mtrace. While they run, it measures them from
outside as *malltrace-watch*(1) does. It writes nothing to stdout, and the
command inherits its descriptors, limits and signal settings.

The processes write their traces in a private directory, malltrace-run-_XXXXXX_,
in *MALLTRACE_DIR* or else /dev/shm. A child that changes its uid can write
there too. When a process ends, its trace is compressed into *--dir* and its
memory is freed. No file is ever replaced: a number after the pid settles a
clash.

# OPTIONS

*-b*, *--backend* _B_[:_NAME_=_VALUE_,...]
	Run on *glibc*, *jemalloc*, *tcmalloc*, *mimalloc* or a library's path, with
	these variables set. A backend that is missing is an error, and the command
	does not start. The default is *MALLTRACE_BACKEND*, or else what the command
	would use.

*-d*, *--dir* _DIRECTORY_
	Leave the traces here. It is made if it is missing. The default is the
	current directory.

*--full*
	Also record every allocation and free, for *malltrace-replay*(1). The events
	go straight into *--dir*. A thread waits when the collector falls behind.

*--sample* _SIZE_
	The mean number of bytes between samples. *1* samples every block and *0*
	none. The default is 512K, lengthened as needed to keep the cost low.

*--only* _NAME_,...
	Trace only the programs with these names, and not the scripts around them.

*--no-arguments*
	Record no program's arguments; see SECRETS in *malltrace*(1).

*-q*, *--quiet*
	Print only what goes wrong.

# DAEMONS AND SIGNALS

*run* ends when the command and all its descendants have, so it follows a
daemon. SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 and SIGALRM are passed
on to the command, or, once that has ended, to the processes that it left.

Ctrl-C reaches the command once, from the terminal. After the command has ended,
Ctrl-C ends *run* and leaves the daemons running. They go on tracing in the
private directory, where *malltrace report* _PID_ finds them.

# WHEN SOMETHING FAILS

*--dir is full*
	The traces stay in the private directory, and *run* says where. With
	*--full*, the events that did not fit are counted as lost.

*run is killed*
	The command goes on, and its traces stay in the private directory. With
	*--full*, the file in *--dir* keeps the events up to then and takes the rest
	from there; *malltrace-pack*(1) joins the two.

*Processes end faster than their traces are moved*
	Once the waiting traces fill a quarter of the file system, the oldest are
	removed, those of short-lived processes first.

# EXIT STATUS

That of _COMMAND_, or 128 plus the signal that ended it. If it did not start: 127
if there is no such program, 126 if it cannot be executed, 2 for wrong usage and
1 for any other cause.

# EXAMPLES

```
malltrace run -- mariadbd --user=mysql
malltrace run --backend glibc:MALLOC_ARENA_MAX=2 --dir traces -- ./server
```

# SEE ALSO

*malltrace*(1), *malltrace-report*(1), *malltrace-watch*(1), *libmalltrace*(7)
