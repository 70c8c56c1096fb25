"""Composes a recipe for tests/programs/composed/host.c from a seed.

A run is PHASES spells of serving requests. Each ingredient puts its steps between them.
"""

import random
from collections import defaultdict

from rig import BACKENDS

KIB, MIB, GIB, SECOND = 1 << 10, 1 << 20, 1 << 30, 10**9
PHASES, TURNS = 10, 12
# The whole run then takes 48 s, 2 min, 2 h or 5 months.
TURN_LENGTHS = [2 * SECOND // 5, SECOND, 60 * SECOND, 30 * 3600 * SECOND]
SIZES = [(200, 900), (1000, 9000), (8000, 60_000)]


class Recipe:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.backend = BACKENDS[seed % len(BACKENDS)]
        self.settings = {}
        self.turn_ns = self.random.choice(TURN_LENGTHS)
        self.ending = self.random.choice(list(ENDINGS))
        self.before = defaultdict(list)  # the steps before each phase; PHASES: after the last
        self.grown_bytes = {}  # by the site or kind that still grows at the end
        self.rest_ns = self.turn_ns * TURNS * PHASES // 2  # before a quiet exit
        self.wasters = []  # the sites whose freed or odd blocks may cost memory
        chosen = self.random.sample(HARMLESS, self.random.randint(1, 3))
        chosen += self.random.sample(HARMFUL, self.random.choice([0, 0, 1, 1, 1, 2]))
        self.ingredients = [ingredient.__name__ for ingredient in chosen]
        self.fill(0, "hold_data", self.mib(8, 40))
        for ingredient in chosen:
            ingredient(self)
        self.steps = []
        for phase in range(PHASES):
            self.steps += [*self.before[phase], f"serve - {TURNS} {self.turn_ns}"]
        self.steps += [*self.before[PHASES], f"serve - 3 {min(self.turn_ns, SECOND)}"]
        self.last_work = len(self.steps)
        self.steps += ENDINGS[self.ending](self)

    def __repr__(self):
        return f"{self.backend} {self.settings} {self.ingredients} {self.ending}: {self.steps}"

    def mib(self, low, high):
        return self.random.randint(low * MIB, high * MIB)

    def phase(self, first, last):
        return self.random.randint(first, last)

    def fill(self, phase, site, size, sizes=None, touched_percent=100, prefix=""):
        smallest, largest = sizes or self.random.choice(SIZES)
        step = f"{prefix}fill {site} {size} {smallest} {largest} {touched_percent}"
        self.before[phase].append(step)

    def grow(self, name, step):
        """Spreads 48 MiB or more over the turns until the end: over most of the run, or over one
        more minute of a long one. `step` gives the step for so many bytes."""
        size = self.grown_bytes[name] = self.mib(48, 80)
        if self.turn_ns > SECOND and self.random.random() < 0.3:
            self.before[PHASES] += [f"drip {step(size // 60)}", f"serve - 60 {SECOND}"]
            length_ns = 60 * SECOND
        else:
            first = self.phase(0, 6)
            self.before[first].append(f"drip {step(size // ((PHASES - first) * TURNS))}")
            length_ns = (PHASES - first) * TURNS * self.turn_ns
        # After a longer rest the growth would be over.
        self.rest_ns = min(self.rest_ns, length_ns // 2)


def pool(recipe):
    size = recipe.mib(30, 120)
    recipe.before[0].append(f"map map_pool {size * recipe.random.choice([1, 3])} {size}")


def sparse_index(recipe):
    """Looked up everywhere, and written in few places."""
    size = recipe.mib(8, 40)
    recipe.before[0].append(f"map map_pool {size} {size // 10} {size}")


def static_table(recipe):
    recipe.before[0].append(f"table - {recipe.mib(4, 32)}")


def warming_cache(recipe):
    recipe.fill(0, "warm_cache", recipe.mib(20, 60) // (3 * TURNS), SIZES[1], prefix="drip ")
    recipe.before[3].insert(0, "stop warm_cache")


def flushed_buffer(recipe):
    """Filled during one phase and empty during the next. Its memory is wasted only if the host
    then stays idle for longer."""
    if recipe.ending == "quiet exit":
        recipe.wasters.append("buffer_writes")
    size, sizes = recipe.mib(16, 32) // TURNS, recipe.random.choice(SIZES[1:])
    for phase in range(recipe.phase(0, 1), PHASES, 2):
        recipe.fill(phase, "buffer_writes", size, sizes, prefix="drip ")
        recipe.before[phase + 1][:0] = ["stop buffer_writes", "drop buffer_writes 0"]


def untouched_block(recipe):
    size = recipe.mib(100, 400)
    recipe.fill(
        recipe.phase(0, 8), "reserve_table", size, (size, size), recipe.random.randint(0, 3)
    )


def transient_block(recipe):
    """Harmless where the allocator gives it back."""
    size, phase = recipe.mib(60, 150), recipe.phase(1, 4)
    recipe.fill(phase, "sort_rows", size, (size, size))
    recipe.before[phase + recipe.random.randint(0, 1)].append("drop sort_rows 0")
    recipe.wasters.append("sort_rows")


def short_threads(recipe):
    recipe.before[0].append(f"drip thread - {recipe.random.randint(0, 200 * KIB)} 0")


def idle_threads(recipe):
    step = f"thread - {recipe.random.randint(0, 400 * KIB)} 1"
    recipe.before[0] += [step] * recipe.random.randint(4, 12)


def quiet_spell(recipe):
    recipe.before[recipe.phase(1, 5)].append(f"sleep - {recipe.turn_ns * TURNS}")


def leak(recipe):
    smallest, largest = recipe.random.choice(SIZES)
    recipe.grow("leak_record", lambda size: f"fill leak_record {size} {smallest} {largest} 100")


def mapping_leak(recipe):
    recipe.grow("leak_mapping", lambda size: f"map leak_mapping {size} {size}")


def thread_leak(recipe):
    recipe.grow("stack", lambda size: f"thread - {min(size, 900 * KIB)} 1")


def burst(recipe):
    """What is allocated after it keeps glibc from trimming it away."""
    phase = recipe.phase(1, 3)
    recipe.fill(phase, "run_burst", recipe.mib(50, 110), recipe.random.choice(SIZES[1:]))
    recipe.fill(phase, "hold_data", MIB)
    recipe.before[phase + 1].append("drop run_burst 0")
    recipe.wasters.append("run_burst")
    if recipe.backend == "jemalloc" and recipe.random.random() < 0.6:
        kept = ["dirty_decay_ms:-1", "dirty_decay_ms:0,muzzy_decay_ms:-1"]
        recipe.settings["MALLOC_CONF"] = recipe.random.choice(kept)


def survivors(recipe):
    phase = recipe.phase(0, 3)
    recipe.fill(phase, "load_session", recipe.mib(60, 90), (400, 600))
    recipe.before[phase + 1].append(f"drop load_session {recipe.random.randint(10, 25)}")
    recipe.wasters.append("load_session")


def refilled_cache(recipe):
    """Threads take turns to replace its blocks, and stay."""
    recipe.fill(0, "read_block", recipe.mib(14, 22), (8000, 8200))
    for phase in range(1, 6):
        recipe.before[phase] += ["thread read_block 0 1", f"fill hold_data {KIB} 1 {KIB} 100"]
    recipe.wasters.append("read_block")


def odd_blocks(recipe):
    """Just over a size class, for the allocators that have them."""
    recipe.fill(0, "odd_size", recipe.mib(60, 100), (4100, 4130))
    recipe.wasters.append("odd_size")


HARMLESS = [
    *(pool, static_table, warming_cache, flushed_buffer, untouched_block, transient_block),
    *(sparse_index, short_threads, idle_threads, quiet_spell),
]
HARMFUL = [leak, mapping_leak, thread_leak, burst, survivors, refilled_cache, odd_blocks]


def teardown(recipe):
    filled = [step.removeprefix("drip ").split() for step in recipe.steps]
    sites = dict.fromkeys(words[1] for words in filled if words[0] == "fill")
    return [f"drop {site} 0" for site in sites]


def killed_filling(recipe):
    size = recipe.mib(150, 250)
    return [f"fill load_dump {size} {size} {size} 100", "kill"]


ENDINGS = {
    "exit": lambda _: [],
    "teardown": teardown,
    "quiet exit": lambda recipe: [f"sleep - {recipe.rest_ns}"],
    "kill": lambda _: ["kill"],
    "killed filling": killed_filling,
    "running": lambda _: ["wait"],
}
