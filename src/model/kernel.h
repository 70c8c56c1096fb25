// The model's kernel memory calls, over the whole run.
#pragma once

#include "wire/names.h"
#include "wire/size_class.h"

// Giving back resident pages takes less than this. A call that took longer was waiting.
enum { KERNEL_COSTLY_NS_PER_KIB = 250 };

// Failed calls count in all three. For brk, bytes are the distance that the break moved.
struct model_calls {
    uint64_t calls, bytes, ns;
};

// What became of the pages in successful calls that give memory back. For MADV_DONTNEED and
// MADV_FREE together:
//      advised_bytes = first_bytes + reused_bytes + readvised_bytes + unjudged_bytes
struct model_releases {
    uint64_t advised_bytes;
    uint64_t first_bytes;     // not advised before, since they were mapped
    uint64_t reused_bytes;    // advised before, and used since
    uint64_t readvised_bytes; // advised before, and not used since
    uint64_t unjudged_bytes;  // no way to tell
    uint64_t estimated_bytes; // the part of reused_bytes + readvised_bytes that is an estimate
    uint64_t refaulted_bytes; // given back by any call, used, and given back within a second
    uint64_t readvising_calls, refaulting_calls; // in which most bytes were such
    uint64_t readvising_ns, refaulting_ns;
};

// The kernel calls that one call of the allocator made, taken together.
struct model_stall {
    uint64_t time_ns, duration_ns, bytes;
    uint32_t calls, tid;
};

// The calls of one entry point that spent WIRE_STALL_NS or more of CPU time in the kernel.
struct model_stalls {
    struct model_stall longest; // even if it was shorter than that
    uint64_t count, ns;
};

struct model_kernel {
    struct model_calls by_place[WIRE_KERNEL_CALLS][WIRE_ORIGINS][WIRE_INSIDES];
    struct model_calls by_call[WIRE_KERNEL_CALLS];
    struct model_calls by_advice[WIRE_ADVICES];
    uint64_t failures[WIRE_KERNEL_CALLS];
    uint64_t latencies[WIRE_KERNEL_CALLS][WIRE_LATENCY_BUCKETS];
    struct model_releases releases; // the sum of the next
    struct model_releases releases_by_origin[WIRE_ORIGINS];
    uint64_t release_calls;   // with MADV_DONTNEED or MADV_FREE
    uint64_t forgotten_bytes; // releases.first_bytes may be this much too high
    struct model_stalls stalls[WIRE_STALL_PLACES];
    uint64_t stall_ns, long_stalls; // of all those
};

// One of an even spread of the MADV_DONTNEED and MADV_FREE calls.
struct model_release {
    uint64_t number; // among all those calls
    uint64_t time_ns;
    uint64_t address, bytes, readvised_bytes;
};
