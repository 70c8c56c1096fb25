"""Compares a trace with the tally that a host of programs/counts prints."""

from collections import Counter

from rig.tool import report

CLASS_FIELDS = ["allocations", "requested_bytes", "usable_bytes", "live_bytes"]
TOTAL_FIELDS = ["allocations", "requested_bytes", "frees", "live_bytes"]


def tallied(output):
    counts = Counter()
    for line in output.splitlines():
        max_bytes, *numbers = map(int, line.split())
        names = ["allocations", "requested_bytes", "usable_bytes", "frees", "live_bytes"]
        row = dict(zip(names, numbers, strict=True))
        # As in the report. mimalloc 3.0.1 moves some aligned blocks to another class as they live.
        row["live_bytes"] = max(row["live_bytes"], 0)
        counts.update({(max_bytes, field): row[field] for field in CLASS_FIELDS})
        counts.update({("total", field): row[field] for field in TOTAL_FIELDS})
    return counts


def recorded(summary):
    counts = Counter({("total", field): summary["totals"][field] for field in TOTAL_FIELDS})
    for row in summary["size_classes"]:
        counts.update({(row["max_bytes"], field): row[field] for field in CLASS_FIELDS})
    return counts


def surplus(sandbox, program, *arguments, **options):
    """What the trace counts beyond the host's own tally."""
    host = sandbox.run(program, *arguments, **options)
    summary = report(sandbox.trace_of(host.pid))
    counts = recorded(summary)
    counts.subtract(tallied(host.stdout))
    return {key: count for key, count in counts.items() if count}
