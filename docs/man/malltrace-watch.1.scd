malltrace-watch(1)

# NAME

malltrace-watch - add measurements from outside to a running process's trace

# SYNOPSIS

*malltrace watch* [_OPTION_...] _PID_

# DESCRIPTION

The shim measures a process only while that process allocates, and never reads
smaps. *watch* reads /proc from outside and adds to the trace:

- RSS and its ledger while the process is idle, or only touches memory that it
  already has, up to the moment that it is killed
- lazily freed pages, huge pages and swap

It does not stop the process. It follows an exec, and ends with the process or
at SIGINT or SIGTERM. _PID_ may also be the path of the process's trace. Run it
as root, or as the process's user if that has not changed since the start.

With *--prometheus*, _PID_ need not be traced. Its heap is then read for each
export, but for no more than a twentieth of the time.

# OPTIONS

*--prometheus* _FILE_
	Keep a textfile for node_exporter up to date. It is replaced in one step, and
	once more at the end. This also works beside *malltrace run* or another
	*watch*, which otherwise exclude each other.

*--interval* _SECONDS_
	Rewrite that file this often. The default is 5.

*--tree* _PID_
	Take a whole service: this process and its descendants.

*--unit* _NAME_
	The same for the processes of a systemd unit.

*--cgroup* _PATH_
	The same for the processes of a cgroup.

*--duration* _SECONDS_
	Stop after this long.

# COST

*watch* reads RSS every 20 ms. It surveys the pages at each new peak, and
otherwise every 0.5 s at first and every 10 s in the end. It slows down to keep
to 2% of a core for RSS, 1% for regular surveys and 10% while RSS climbs;
*--prometheus* comes on top.

It adds at most 512 ticks and 128 surveys, or 431 KiB, to the trace, however long
and however often it runs. When they are full, older stretches are thinned more
than newer ones, and the peak is always kept.

Of the process's memory it reads one pointer in each of glibc's arenas, and, where
there are huge pages, whether a spread of pages holds only zeros. No contents are
kept.

# EXIT STATUS

0, 1 for a failure, or 2 for wrong usage.

# EXAMPLES

```
malltrace watch $(pidof mariadbd)
malltrace watch $(pidof mariadbd) --prometheus /var/lib/prometheus/node-exporter/malltrace.prom
```

# SEE ALSO

*malltrace*(1), *malltrace-run*(1), *malltrace-export*(1), *malltrace-top*(1)
