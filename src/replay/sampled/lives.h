// What a default trace knows of its process's blocks and threads: the history and the live samples,
// as one list. Each life stands for a number of copies, which are born and die around its own
// times.
#pragma once

#include "trace/trace.h"

// Places on the clock, between which a life's copies are evenly spread.
struct span {
    double from, to;
};

struct life {
    struct wire_life sample; // of a block that is still alive, ended_by is 0 and ended_ns the end
    double weight;           // the sample's, as corrected
    uint64_t copies;
    struct span births, deaths;
    uint64_t
        last_death_ns; // if not 0, each copy lives as long as the sample did, but not past this
    struct life *successor; // the block that realloc made of it, or NULL
    bool is_successor;
    bool replaces, is_replaced; // its births, or its deaths, alternate with the other on a thread
};

struct lives {
    struct life *items; // in order of birth
    size_t count;
    uint64_t end_ns;
    uint64_t *clock; // the times of the births and deaths, thread after thread
    bool is_shed;    // the briefest were left out, for the replay's sake
};

static inline bool life_is_block(const struct life *life)
{
    return wire_life_is_block(&life->sample);
}

// Such a sample stands for little more than itself, and keeps its own times.
static inline bool life_is_single(const struct life *life)
{
    return life->sample.weight < 1.5F;
}

static inline double life_usable_bytes(const struct life *life)
{
    return (double)wire_life_usable_bytes(&life->sample);
}

// Slots are given as the worker's threads. No life has any copies yet.
struct lives *lives_gather(const struct trace *trace);
void lives_free(struct lives *lives);
