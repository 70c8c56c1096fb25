"""What a case is, and how a report on it is graded."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from verdicts.stage import Stage, Subject

GRADES = ("right", "inconclusive", "wrong")


@dataclass(frozen=True)
class Answer:
    """The right report: its health, the ids that its first finding may have, and patterns for the
    callers and cures which that finding must name."""

    healths: tuple[str, ...]
    ids: tuple[str, ...] = ()
    names: tuple[str, ...] = ()

    def is_given_by(self, report: dict[str, Any]) -> bool:
        if report["health"] not in self.healths:
            return False
        if not self.ids:
            return True
        first = next(iter(report["findings"]), {"id": None})
        text = json.dumps(first)
        return first["id"] in self.ids and all(re.search(name, text) for name in self.names)

    def grade(self, report: dict[str, Any]) -> str:
        if self.is_given_by(report):
            return "right"
        return "inconclusive" if report["health"] == "inconclusive" else "wrong"


HEALTHY = Answer(("healthy",))


def problem(*ids: str, naming: tuple[str, ...] = ()) -> Answer:
    return Answer(("problem",), ids, naming)


def bypassed(module: str) -> Answer:
    """What such an allocator wastes cannot be seen, so its name is all that can be asked for."""
    return Answer(("problem", "inconclusive"), ("bypassed",), (module,))


Play = Callable[[Stage], Iterator[Subject]]


@dataclass(frozen=True)
class Case:
    name: str
    source: str  # the public report that it follows
    answer: Answer
    # Brings the software into the state to judge, and yields while its load goes on. If the answer
    # is not HEALTHY, it applies the known cure when the stage is `cured`.
    play: Callable[[Stage], contextlib.AbstractContextManager[Subject]]


CASES: dict[str, Case] = {}


def case(answer: Answer, source: str = "") -> Callable[[Play], None]:
    def add(play: Play) -> None:
        name = play.__name__.replace("_", "-")
        CASES[name] = Case(name, source, answer, contextlib.contextmanager(play))

    return add
