// A thread's slot in the trace: its exact counters and its ring.
//
// Slot 0 is shared, and updated atomically. It serves threads that found no slot of their own and
// threads that are past their last key destructor. Every other slot has one writer at a time. A
// thread that exits hands its slot on, and the counters keep growing.
#pragma once

#include "wire/ring.h"
#include "wire/size_class.h"

enum { WIRE_SHARED_SLOT = 0, WIRE_MAX_SLOTS = 2048, WIRE_NO_ARENA = 0xffff };

// Summed over all slots by wire_add_slot, and over the inherited section of a fork child:
//      live blocks = allocations - frees
//      live bytes  = usable_bytes - freed_bytes
// One slot alone may go negative, since blocks are freed by other threads.
struct wire_class_counts {
    uint64_t allocations;
    uint64_t requested_bytes;
    uint64_t usable_bytes;
    uint64_t frees;
    uint64_t freed_bytes; // usable
};

static inline void wire_add_counts(struct wire_class_counts *sum,
                                   const struct wire_class_counts *counts)
{
    sum->allocations += counts->allocations;
    sum->requested_bytes += counts->requested_bytes;
    sum->usable_bytes += counts->usable_bytes;
    sum->frees += counts->frees;
    sum->freed_bytes += counts->freed_bytes;
}

// Most blocks are counted by their exact size, which takes less work than a class. Entry i is for
// those of i * WIRE_SMALL_STEP bytes, the backend's header included. A small block may be counted
// here at one end of its life, and in its class at the other. Entry 0 means nothing.
enum {
    WIRE_SMALL_STEP = 16,
    WIRE_SMALL_SIZES = 128,
    WIRE_SMALL_BYTES = WIRE_SMALL_STEP * WIRE_SMALL_SIZES
};

struct wire_small_counts {
    uint64_t allocations, requested_bytes, frees;
    uint64_t reserved; // so that an entry lies in one cache line, and is found by a shift
};

// The fast path counts `left` down by each block's usable size, for as long as it stays above 0.
//      bytes so far = until - left
struct wire_countdown {
    int64_t left;
    uint64_t until;
};

struct wire_slot {
    struct wire_countdown allocated, freed;
    uint32_t owner; // the tid of the thread that holds the slot, or 0
    uint32_t tid;   // of the latest holder
    uint32_t threads_served;
    uint16_t arena;             // where the holder last allocated, or WIRE_NO_ARENA
    uint16_t latest_free_bytes; // a small block that is not yet in `small`, or 0
    char name[16];              // of the latest holder; not always terminated
    struct wire_class_counts classes[WIRE_SIZE_CLASSES];
    struct wire_small_counts small[WIRE_SMALL_SIZES];
    uint64_t reserved1[112];
    struct wire_ring ring;
};
_Static_assert(sizeof(struct wire_slot) == 32 * 1024, "a slot is a whole number of pages");

static inline struct wire_small_counts *wire_small_counts_of(struct wire_slot *slot, uint64_t bytes)
{
    return (void *)((char *)slot->small + bytes * (sizeof *slot->small / WIRE_SMALL_STEP));
}

// Adds all that a slot has counted to the classes in `sums`. Reads nothing from `reserved1` on.
static inline void wire_add_slot(struct wire_class_counts *sums, const struct wire_slot *slot,
                                 uint64_t block_overhead_bytes)
{
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        wire_add_counts(&sums[i], &slot->classes[i]);
    for (uint64_t i = 1; i < WIRE_SMALL_SIZES; i++) {
        struct wire_small_counts small = slot->small[i];
        small.frees += slot->latest_free_bytes == i * WIRE_SMALL_STEP;
        uint64_t bytes = i * WIRE_SMALL_STEP - block_overhead_bytes;
        wire_add_counts(&sums[wire_size_class(bytes)],
                        &(struct wire_class_counts){small.allocations, small.requested_bytes,
                                                    small.allocations * bytes, small.frees,
                                                    small.frees * bytes});
    }
}
