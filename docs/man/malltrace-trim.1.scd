malltrace-trim(1)

# NAME

malltrace-trim - have a running process give its freed memory back

# SYNOPSIS

*malltrace trim* [*--dry-run*] [*--json*] [*--every* _TIME_] _PID_

# DESCRIPTION

Borrows one idle thread of the process, traced or not, and has it ask the
allocator to give its free pages back. The other threads run on, though each
waits if it needs a lock that the call holds. No setting changes, so the heap can
fill up again, and a page that is used again costs a fault.

glibc
	*malloc_trim*(3), and then the tops of the threads' arenas, which that
	leaves. Those are touched only where the layout is known for that version
	and every arena agrees with it.

jemalloc 5
	Purges every arena. Also a copy that the program exports as *je_mallctl*,
	as Redis does.

tcmalloc
	*MallocExtension_ReleaseFreeMemory*, which holds the page heap's one lock.

mimalloc and unknown allocators are refused.

If *malltrace* dies, the thread finishes its call and goes back to its wait. That
wait may then start over, or end in EINTR as after SIGSTOP and SIGCONT, and one
unused mapping may stay. A trim of a heap that is already corrupt can crash the
process, as its own next call might.

# OPTIONS

*-n*, *--dry-run*
	Says how much a trim would give back. glibc's heap is read from outside,
	with no stop. jemalloc and tcmalloc are asked for their statistics on a
	borrowed thread, and the answer is a bound: it counts free pages that were
	never touched.

*--every* _TIME_
	Repeats, such as every *10s* or *5m*, until the process ends or calls exec,
	or until SIGINT or SIGTERM. A pause is at least as long as the trim before
	it. After the first trim, a process that is busy, stopped or being debugged
	only misses its turn.

*--json*
	Prints one object, and with *--every* one line each time: *pid*, *name*,
	*allocator*, *dry_run*, *reachable_bytes* (null if not known, as between two
	readings of a large heap),
	*reachable_bytes_error* (equal to it for a bound), *released_bytes* (the
	fall of anonymous RSS), *rss_before_bytes*, *rss_after_bytes*,
	*borrowed_ns* and *notes*.

# REFUSALS

The process is left as it was, and the message names the cause:

- It may not be traced: another user's, Yama, or no CAP_SYS_PTRACE.
- It is stopped, frozen, or under a debugger.
- No thread is idle in a known wait, on its own stack, outside a signal handler.
- Its seccomp filter could kill it for one of the calls, or cannot be read, which
  takes root outside any container.
- Its garbage collector stops threads by signals: Boehm's, Mono's or D's.
- It has shadow stacks, is not x86-64, or has not loaded glibc.

For a process in a container, run *malltrace* on the host, with the host's pid.

# EXIT STATUS

0, 1 for a refusal or a failure, or 2 for wrong usage.

# EXAMPLES

```
malltrace trim --dry-run $(pidof mariadbd)
systemd-run --unit trim-mariadb malltrace trim --every 10s $(pidof mariadbd)
```

# SEE ALSO

*malltrace*(1), *malltrace-report*(1)
