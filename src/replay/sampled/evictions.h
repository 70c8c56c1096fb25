// Frees that wait for the allocation that replaces their block.
//
// A cache evicts one block for each that it loads, on the loading thread, so an allocator hands the
// same block back. The samples of the two flows are independent: on one thread they drift apart by
// megabytes, and fill its cache in the allocator. Over all threads they agree. So an evicted block
// waits here, and whichever thread next loads one of its size frees it.
#pragma once

#include <glib.h>
#include <stdint.h>

enum { EVICTION_SIZES = 16 }; // powers of two; larger blocks pass no thread's cache

struct evictions {
    void (*release)(void *context, unsigned thread, uint32_t handle);
    void *context;
    double most_bytes; // of each size
    struct eviction_queue {
        GQueue handles;
        uint64_t latest_ns;
        unsigned latest_thread;
    } queues[EVICTION_SIZES];
};

void evictions_add(struct evictions *evictions, uint64_t bytes, unsigned thread, uint32_t handle,
                   uint64_t now_ns);

// Before this thread allocates a block of that size.
void evictions_make_room(struct evictions *evictions, uint64_t bytes, unsigned thread);

// Frees those of each size that has had none added since then.
void evictions_flush(struct evictions *evictions, uint64_t since_ns);
