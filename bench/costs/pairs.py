"""Time and instructions per malloc + free pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from costs import tracers
from costs.tracers import Tracer
from harness import backends, build, paired
from harness.command import require, say
from harness.output import figure
from harness.paired import Spread
from harness.process import measure
from harness.tables import table

# The targets are stated for a machine on which an untraced glibc pair takes this long.
REFERENCE_NS = 18


@dataclass(frozen=True)
class Load:
    title: str
    kind: str
    pairs: int
    threads: int = 1
    live_blocks: int = 0

    def command(self, pairs: int) -> list[str]:
        numbers = (pairs, self.threads, self.live_blocks)
        return [str(build.workload("pairs")), self.kind, *map(str, numbers)]


SMALL = Load("16-527 bytes", "small", 5_000_000)
WORKLOADS = (
    Load("0-4,095 bytes, memset", "wide", 1_000_000),
    Load("128 bytes, memset", "fixed", 5_000_000),
    Load("new, sized delete", "cxx", 5_000_000),
    Load("with a realloc between", "realloc", 2_000_000),
    Load("aligned_alloc", "aligned", 2_000_000),
    Load("producer and consumer", "handoff", 2_000_000, threads=2),
    Load("64 KiB-1 MiB", "large", 1_000_000),
    Load("mmap and munmap", "mmap", 20_000),
)
SCALES = (
    SMALL,
    Load("10M live blocks", "small", 10_000_000, live_blocks=10_000_000),
    Load("2 threads", "small", 10_000_000, threads=2),
    Load("64 threads", "small", 10_000_000, threads=64),
    Load("1,536 threads", "small", 15_000_000, threads=1536),
)


CACHE = Load("4M live blocks, replaced at random", "cache", 4_000_000)
# A smaller heap has either none of its blocks in the census, or several times the usual share.
SPREAD = Load("65,536 live blocks", "spread", 400_000)


def _pair_ns(tracer: Tracer, load: Load) -> float:
    with tracer.started() as (prefix, _):
        output = measure([*prefix, *load.command(load.pairs // tracer.slowdown)]).stdout
    return figure(r"cpu_ns ([\d.]+)", output)


def _instructions(tracer: Tracer) -> float:
    """The difference between two lengths, which leaves start-up out."""
    counts = []
    for pairs in (SPREAD.pairs, 2 * SPREAD.pairs):
        with tracer.started() as (prefix, out):
            callgrind = [require("valgrind", "valgrind"), "--tool=callgrind"]
            callgrind.append(f"--callgrind-out-file={out}/counts")
            done = measure([*prefix, *callgrind, *SPREAD.command(pairs)])
        counts.append(figure(r"refs:\s+([\d,]+)", done.stderr))
    return (counts[1] - counts[0]) / SPREAD.pairs


def _alternate(
    lineup: Sequence[Tracer], loads: Sequence[Load], rounds: int
) -> list[list[list[float]]]:
    """By load, tracer and round. Each round has every load, so that loads compare too."""
    variants = {
        (load, tracer): partial(_pair_ns, tracer, load) for load in loads for tracer in lineup
    }
    say(f"{rounds} rounds of {len(variants)} runs")
    results = paired.alternate(variants, rounds)
    return [[results[load, tracer] for tracer in lineup] for load in loads]


def beside_peers(rounds: int) -> None:
    peers = tracers.peers()
    lineup = []
    for name in backends.NAMES:
        lineup += [tracers.untraced(name), tracers.forward_only(name), tracers.malltrace(name)]
        lineup += [peer for peer in peers if peer.backend.name == name]
    (results,) = _alternate(lineup, [SMALL], rounds)
    scale = REFERENCE_NS / Spread.of(results[0]).median

    rows = []
    for tracer, times in zip(lineup, results, strict=True):
        if tracer.name == "untraced":
            baseline = times
        added = paired.difference(times, baseline)
        cells = [
            f"{added:.1f}",
            f"{added.median * scale:.1f}",
            f"{paired.ratio(times, baseline):.2f}",
        ]
        counted = f"{_instructions(tracer):.0f}" if tracer.slowdown == 1 else ""
        cells = ["", "", ""] if times is baseline else cells
        rows.append(
            [tracer.backend, tracer.name, f"{Spread.of(times).median:.1f}", *cells, counted]
        )
    header = ["allocator", "tracer", "ns", "added ns", "scaled", "ratio", "instructions"]
    print(table(header, rows, text_columns=2))
    print(f"\nscaled: the added ns on a machine where untraced glibc takes {REFERENCE_NS} ns.")


def _untraced_and_traced() -> list[Tracer]:
    return [make(name) for name in backends.NAMES for make in (tracers.untraced, tracers.malltrace)]


def _added_by_load(loads: Sequence[Load], rounds: int) -> None:
    lineup = _untraced_and_traced()
    rows = []
    for load, results in zip(loads, _alternate(lineup, loads, rounds), strict=True):
        cells = [
            f"{Spread.of(base).median:.0f} {paired.difference(traced, base).median:+.1f}"
            for base, traced in zip(results[::2], results[1::2], strict=True)
        ]
        rows.append([load.title, *cells])
    print(table(["untraced ns, added ns", *backends.NAMES], rows))


def on_a_large_heap(rounds: int) -> None:
    makers = (tracers.untraced, tracers.forward_only, tracers.malltrace)
    lineup = [make(name) for name in backends.NAMES for make in makers]
    (results,) = _alternate(lineup, [CACHE], max(1, rounds // 3))
    rows = []
    for number, name in enumerate(backends.NAMES):
        base, *others = results[number * len(makers) : (number + 1) * len(makers)]
        ratios = [f"{paired.ratio(times, base):.2f}" for times in others]
        rows.append([name, f"{Spread.of(base).median:.0f}", *ratios])
    print(table([CACHE.title, "untraced ns", *(each.name for each in lineup[1:3])], rows))


def by_workload(rounds: int) -> None:
    _added_by_load(WORKLOADS, rounds)


def by_scale(rounds: int) -> None:
    _added_by_load(SCALES, rounds)
