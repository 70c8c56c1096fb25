malltrace-diff(1)

# NAME

malltrace-diff - show what changed between two traces

# SYNOPSIS

*malltrace diff* [*--json*] [*--types*] _A_ _B_

# DESCRIPTION

Sets two runs side by side: the allocator settings that differ, the findings
that came or went, the ledger of RSS and its callers at each run's peak, and the
totals. Each operand is a trace or a pid. If one is not traced, both ledgers are
the latest.

It leads with the largest real change: of RSS at the peak or at the end, between
two rows of the ledger, or of CPU time in the kernel. A warning about memory is
gone only if RSS fell by a quarter of its stake. Otherwise it is unconfirmed.

Callers are matched by name, so the two may be different builds. A difference
that is smaller than its error is shown as "within error", and such a caller is
left out.

To compare two moments of one process, keep the first with *malltrace pack*.

# OPTIONS

*--json*
	Print one object with _verdict_, _a_ and _b_ (each a process, its backend
	and its findings), _findings_[]{_id_, _change_: new, gone, unconfirmed
	or kept}, and
	_figures_, _ledger_, _ledger_at_end_ and _callers_, each a list of {_name_, _a_, _b_,
	_change_, _change_error_}.

*--types*
	Compare the C++ types of two looks at untraced processes, in place of callers.

# EXIT STATUS

0 on success, whatever changed; 1 on a failure; 2 for wrong usage.

# EXAMPLES

	malltrace diff before.mtrace $(pidof mariadbd)

# SEE ALSO

*malltrace*(1), *malltrace-report*(1), *malltrace-compare*(1), *malltrace-pack*(1)
