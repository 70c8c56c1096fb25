// What the trace keeps of kernel memory calls besides the rings: totals that never wrap.
// Any thread updates them, atomically.
#pragma once

#include "wire/names.h"
#include "wire/size_class.h"

// Failed calls count in all three. For brk, bytes are the distance that the break moved.
struct wire_call_totals {
    uint64_t calls;
    uint64_t bytes;
    uint64_t ns;
};

// What became of the pages in successful calls that give memory back. For MADV_DONTNEED and
// MADV_FREE together:
//      advised_bytes = first_bytes + reused_bytes + readvised_bytes + unjudged_bytes
// After MADV_DONTNEED, a page that is resident again was used. After MADV_FREE only the census can
// tell, so that part is an estimate.
struct wire_release_totals {
    uint64_t advised_bytes;
    uint64_t first_bytes;      // not advised before, since they were mapped: the distinct bytes
    uint64_t reused_bytes;     // advised before, and used since
    uint64_t readvised_bytes;  // advised before, and not used since
    uint64_t unjudged_bytes;   // no way to tell
    uint64_t estimated_bytes;  // the part of reused_bytes + readvised_bytes that is an estimate
    uint64_t readvising_calls; // calls in which more than half the bytes were readvised
    // Given back by advice, munmap or brk, faulted in, and given back again within a second.
    uint64_t refaulted_bytes;
    uint64_t refaulting_calls;
    uint64_t readvising_ns, refaulting_ns; // CPU time in those two kinds of call
};

// The kernel calls that one call of the allocator made, taken together. The duration is CPU time;
// in version 1 it was by the wall clock, as were the two times above.
struct wire_stall {
    uint64_t seal;
    uint64_t time_ns;
    uint64_t duration_ns;
    uint64_t bytes;
    uint32_t calls;
    uint32_t tid;
};

// The calls of one entry point that spent WIRE_STALL_NS or more in the kernel.
struct wire_stalls {
    struct wire_stall longest; // even if it was shorter than that
    uint64_t count, ns;
};

struct wire_kernel_totals {
    struct wire_call_totals calls[WIRE_KERNEL_CALLS][WIRE_ORIGINS][WIRE_INSIDES];
    struct wire_call_totals by_advice[WIRE_ADVICES];
    uint64_t failures[WIRE_KERNEL_CALLS];
    uint64_t latencies[WIRE_KERNEL_CALLS][WIRE_LATENCY_BUCKETS];
    struct wire_release_totals releases[WIRE_ORIGINS];
    uint64_t release_calls;   // numbers the points of the release series
    uint64_t forgotten_bytes; // history dropped for lack of room: first_bytes may be this too high
    union {
        struct wire_stalls stalls_in[WIRE_STALL_PLACES];
        struct { // the first of those, which is all that version 1 has
            struct wire_stall longest_stall;
            uint64_t stalls, stall_ns;
        };
    };
    uint64_t long_stalls; // of wire_long_stall_ns() or more
};

// The release series draws advised length against call number over the whole run. Every
// MADV_DONTNEED and MADV_FREE call has a number. The section holds an even spread of them, in no
// order: each of the first 512 calls, then 256 picked from each later doubling of the count, of
// which the latest six doublings are kept.
struct wire_release_point {
    uint64_t seal;
    uint64_t number;
    uint64_t time_ns;
    uint64_t address;
    uint64_t bytes;
    uint64_t readvised_bytes;
};
