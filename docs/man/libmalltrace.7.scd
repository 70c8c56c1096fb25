libmalltrace(7)

# NAME

libmalltrace - preloaded library that records a program's use of its allocator

# SYNOPSIS

*LD_PRELOAD=libmalltrace.so* _COMMAND_...

# DESCRIPTION

The library, called the shim, passes each *malloc*(3), *free*(3) and C++ *new*
and *delete* on to the allocator that the program would have used. It counts
them, samples some with their call stacks, and records the kernel's memory calls
and the resident memory over time. *malltrace*(1) reads the result.

The shim starts no thread, keeps no descriptor open and takes no memory from the
traced allocator. When it cannot trace, it says why in one line on stderr at
start-up, and the program runs on. *malltrace-doctor*(1) finds such causes
beforehand.

# ENVIRONMENT

Sizes are written as 4096, 512K or 1.5MiB. Every unit is a power of 1024.

*MALLTRACE_BACKEND*
	The allocator to run on: *glibc*, *jemalloc*, *tcmalloc*, *mimalloc* or a
	library's path. The default is the one that the program would use. To load
	another, the program is executed again once, before any of its code has
	run. An allocator that the program links is never overridden.

*MALLTRACE_DIR*
	The directory for traces. It has to exist. The default is /dev/shm, else
	*$TMPDIR* or /tmp. Prefer a tmpfs: on a disk, writeback can stall the
	program. In a container, name a volume.

*MALLTRACE_SAMPLE*
	The mean number of bytes between samples. *1* samples every block and *0*
	none. The default is 512K, lengthened as needed to keep the cost low; an
	interval that you set is lengthened only when the tables are full.
	*malltrace-tune*(1) changes it in a running process.

*MALLTRACE_ONLY*
	Trace only the programs with these names, separated by commas or spaces.
	Use it where a script or a wrapper starts the program.

*MALLTRACE_ARGUMENTS*
	With *0*, the trace does not record the program's arguments. By default it
	has them with their secrets masked; see SECRETS in *malltrace*(1).

*MALLTRACE_SHARE*
	The percentage of the file system that all traces together may take. The
	default is 25. Raise it where the file system serves nothing else.

*MALLTRACE_KEEP*
	The most space that the directory's finished traces may take within that
	share. The default is 32M on a tmpfs, and no further limit elsewhere. With
	*all*, no trace is ever removed, and tracing stops at the share.

*MALLTRACE_FULL*
	Set to 1 by *malltrace run --full*, which collects every allocation and
	free. It is of no use without that collector.

*MALLTRACE_SAFE_FILTERS*
	How many seccomp filters are known to allow *mincore*(2) and
	*process_vm_writev*(2): 1 for Docker's default profile. Under any more, the
	shim makes neither call, since a filter may kill for them. *malltrace run*
	tries them in a process of its own and sets this; *malltrace doctor* prints
	it. It takes Linux 5.9.

*MALLTRACE_WITHOUT*
	Facilities that the shim is to do without, as it would on a system that
	lacks them, separated by commas: *populate*, *find_object*, *redirect*,
	*mincore*, *shortcuts*. With *redirect*, libc's code is left unpatched, and
	the kernel calls that glibc's allocator makes are not observed.

# FILES

_DIR_/_NAME_._PID_.mtrace
	The trace, of mode 0600. Each fork child and each exec gets its own, with a
	number after the pid if the name is taken. The file is sparse, so *du*(1)
	shows what it takes and *ls*(1) does not. Copy it with *malltrace pack*.
	Truncating the trace of a running process ends that process with SIGBUS.

# SPACE

On a tmpfs, the share is of what the host's own files leave, and is common to
all users and directories. Space that is in use out of sight, as in a directory
that cannot be listed, counts as traces; where that has used up the share, a
directory still gets 1/128 of what is free. On a disk, each directory has that
share of the free space.

One trace takes at most half of the share. At three quarters of it, new fork
children run untraced, and their parent's trace says so. At the whole, tables
stop growing and new programs run untraced. Counts stay exact.

Processes that start or exit now and then remove their own user's dead traces,
down to half of the room that is left for new ones. These stay, picked in turn:

- of killed processes, the 4 newest and the 4 largest, and 16 of each among
  those that lived for 10 s or reached 32 MiB. The very newest and largest stay
  even when the room has shrunk
- of the finished, first those that were watched, then the long-lived or large,
  then the newest

Any signal counts as a kill, SIGTERM and SIGPIPE too. If *MALLTRACE_KEEP* is
set, further killed ones count as finished. A running process's trace and a
packed one are never removed, so keep evidence with *malltrace-pack*(1).

# MARKS

A program can label its phases, for the charts and for *report --from* and
*--to*. There is nothing to link, and an untraced program pays one test of a
pointer.

```
#include <malltrace/malltrace.h>

malltrace_mark("compaction");
```

*pkg-config --cflags malltrace* finds the header, and
*pkg-config --variable=shim malltrace* gives the shim's path.

# SEE ALSO

*malltrace*(1), *malltrace-doctor*(1), *ld.so*(8)
