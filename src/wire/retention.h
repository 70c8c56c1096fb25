// How much of a file system the traces may take, and which dead ones stay. The shim and `clean`
// both ask here. Pure functions.
//
// Processes share no counter, so the bound rests on the file system's own. On a tmpfs, whatever is
// in use and was not seen to be the host's counts as traces, since it may lie in the directory of
// another user:
//
//      allowance = share * (size - the host's files) - what is unaccounted for
#pragma once

#include "wire/format.h"

enum { WIRE_DEFAULT_SHARE_PERCENT = 25 };

// A file system, as seen from one directory of traces.
struct wire_space {
    uint64_t total_bytes; // 0: it has no limit
    uint64_t free_bytes;
    uint64_t trace_bytes; // in this directory, whoever wrote them
    uint64_t host_bytes;  // in files that are no traces
    unsigned share_percent;
    bool is_in_memory;
};

// What this directory's traces may take in all.
uint64_t wire_allowance_bytes(const struct wire_space *space);

enum wire_claim {
    WIRE_CLAIM_CHILD, // a new trace for a fork child, which leaves room for the others to grow
    WIRE_CLAIM_USUAL, // one trace leaves room for others to start
    WIRE_CLAIM_FULL,  // a full trace, which the user is waiting for
};

// What a trace that has `own_bytes` may still take.
uint64_t wire_room_bytes(const struct wire_space *space, enum wire_claim claim, uint64_t own_bytes);

enum wire_standing {
    WIRE_PINNED,   // running, packed, another user's, or not known to be a trace
    WIRE_FINISHED, // exited, or replaced by an exec
    WIRE_KILLED,
};

struct wire_stored_trace {
    enum wire_standing standing;
    bool is_notable;   // its process was large or lived long
    bool is_collected; // so it goes only for lack of space
    uint64_t stored_bytes, memory_bytes, last_seen_ns;

    bool is_judged, stays; // by wire_choose_traces
};

// Only so much of a header is looked at, and it has the same layout in every version.
#define WIRE_RETENTION_HEADER_BYTES offsetof(struct wire_header, process.name)

// `is_held`: a process still has the file's lock.
struct wire_stored_trace wire_describe_trace(const struct wire_header *header, bool is_held,
                                             uint64_t stored_bytes);

struct wire_retention {
    struct wire_space space;
    uint64_t finished_bytes; // MALLTRACE_KEEP
    bool spares_routine;     // killed traces past the few that are always kept count as finished
    uint64_t weight;         // the traces that each of those at hand stands for
};

// Sets `stays` in each.
void wire_choose_traces(struct wire_stored_trace *traces, size_t count,
                        const struct wire_retention *rules);
