malltrace-top(1)

# NAME

malltrace-top - show a traced process live

# SYNOPSIS

*malltrace top* [*--interval* _SECONDS_] [*--batch*] [*--count* _N_] [_PID_|_TRACE_]

# DESCRIPTION

Shows a process that runs under the shim: its RSS against its allocated bytes, now
and as a chart; its rates of allocations, page faults and CPU time; the findings
of *malltrace-report*(1), each with its first cure; its kernel memory calls; and
the functions that hold the most memory. With no operand it shows the newest
trace. It only reads: neither the process nor its trace is changed. A process
that is not traced has its heap read at each update, and shows no calls or
callers.

Rates are since the previous update; on the first screen, since the process
started. A *~* marks an estimate. A small terminal drops the chart, then the
kernel calls, then columns.

When the process exits or is killed, the last screen stays and the bottom line
says which it was. When it runs another program, *top* follows.

# OPTIONS

*-i*, *--interval* _SECONDS_
	Time between updates, from 0.1 to 3600. The default is 1. When reading a
	large process takes long, the wait grows to four times as long as that.

*--batch*
	Print each update as plain lines and a blank one, for a pipe or a file,
	without the chart. It stops when the process has ended.

*-n*, *--count* _N_
	The same, and stop after _N_ updates.

*--tree* _PID_
	Take a whole service: this process and its descendants.

*--unit* _NAME_
	The same for the processes of a systemd unit.

*--cgroup* _PATH_
	The same for the processes of a cgroup.

*-h*, *--help*
	Print a summary.

# KEYS

*q*
	Quit.

*p*, *Space*
	Pause, or go on.

*s*
	Sort the callers by bytes ever allocated, or by those that still are.

*w*
	Chart the whole run, or the last two minutes.

# ENVIRONMENT

*NO_COLOR*
	If set and not empty, no colour is used.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Outside a UTF-8 locale, the screen is plain ASCII.

# EXIT STATUS

0 after *q* or the last batch; 1 if there is no trace, or no terminal and no
*--batch*; 2 for wrong usage. For figures, scripts use *malltrace report --json*.

# EXAMPLES

	malltrace top $(pidof mariadbd)

# SEE ALSO

*malltrace*(1), *malltrace-report*(1), *malltrace-watch*(1)
