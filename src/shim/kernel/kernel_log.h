// Records one kernel memory call: in the ring, the totals, the ranges and the release history.
// Any thread may call these, in a signal handler or under the allocator's locks.
#pragma once

#include "shim/pages/releases.h"
#include "wire/census.h"

struct kernel_call {
    enum wire_kernel_call type;
    long arguments[6]; // of the system call; for brk, the new break and the old one
    const void *caller;

    // The log's own
    bool is_logged;
    enum wire_origin origin;
    enum wire_inside inside;
    enum release_type release;
    struct wire_release_totals judgement;
    struct extent idle;      // the part of a release that repeats the one before it
    struct wire_range moved; // what mremap is moving; empty if it is no anonymous memory
    uint64_t start_ns;
    uint64_t trace_start_ns; // a handler may fork during the call, and the child has a new clock
};

void kernel_log_begin(struct kernel_call *call);

// `result` is the system call's, with -errno for a failure.
void kernel_log_end(struct kernel_call *call, long result);
