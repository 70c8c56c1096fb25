// Whether memory of each kind is growing now: at the end of the window, before any teardown.
#pragma once

#include "analysis/ledger.h"

enum growth_kind {
    GROWTH_HEAP,     // live bytes
    GROWTH_MAPPINGS, // the size of the program's own mappings, so not a pool that is being touched
    GROWTH_STACKS,   // the same, of stacks
    GROWTH_KINDS
};

enum growth_state {
    GROWTH_UNKNOWN, // not observed, or it has changed too lately to tell
    GROWTH_LEVEL,   // it has not grown since from_ns
    GROWTH_RISING,  // steadily since from_ns, but there is a doubt
    GROWTH_GROWING, // steadily since from_ns, as a leak does
};

// Why a steady rise is no alarm.
enum growth_doubt {
    GROWTH_NO_DOUBT,
    GROWTH_SLIGHT,   // it has cost little RSS so far
    GROWTH_RECURS,   // the program has come down from such a rise before
    GROWTH_SLOWING,  // as a cache that is filling
    GROWTH_FREED,    // it was brief, and the program freed it to exit
    GROWTH_STARTING, // a running program has done nothing else since it started, moments ago
    GROWTH_IDLE,     // it went on until the program fell idle, at to_ns
};

struct growth {
    enum growth_state state;
    enum growth_doubt doubt;
    uint64_t from_ns, to_ns;

    // Of a rise.
    double from_bytes, to_bytes;  // as if its steps had come before it
    double step_bytes;            // what came at once while it lasted, and is no part of it
    struct figure resident_bytes; // what it has added to RSS
    const struct ledger *before;  // the last before it, or else the first; NULL if there is none
    const struct ledger *within;  // since this one there has been nothing but the rise
};

struct analysis;

// Needs the analysis' timeline, totals and ledgers.
struct growth growth_judge(const struct analysis *analysis, enum growth_kind kind);
