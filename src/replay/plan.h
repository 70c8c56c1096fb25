// What a replay has to know before it starts, from one walk over a full trace.
// sampled/expand.h makes the same of a default trace.
#pragma once

#include "trace/full/events.h"

// A large block of which only a part was resident when it was first looked at, or freed.
struct plan_sparse_block {
    uint64_t number; // among the allocations
    uint64_t touched_bytes;
};

struct lives;

struct plan {
    struct lives *lives; // of a default trace; NULL for a full one

    // A replay ends at the first loss: a free that is missing would look like a leak.
    uint64_t events; // of any type, up to there
    uint64_t end_ns;
    uint64_t lost_events;
    char *damage; // the error that ended the walk, or NULL
    bool is_whole;

    uint64_t calls; // allocations and frees
    uint64_t threads;
    uint64_t peak_live_blocks;
    uint64_t handles;                          // the script's stay below this
    uint64_t peak_live_bytes, inherited_bytes; // usable; the first includes the second
    uint64_t unseen_bytes; // in large blocks that were neither freed nor looked at
    uint64_t longest_pause_ns;
    GArray *sparse_blocks; // by number
};

void plan_make(struct plan *plan, const struct trace *trace, const struct progress *progress);
void plan_clear(struct plan *plan);
