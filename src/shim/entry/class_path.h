// The way of a block that the fast path cannot have: one of up to 64 KiB, or on a page that is not
// known, or from another call than malloc. It is counted by its class, still with no lock or clock.
//
// A counting function returns false, having changed nothing, when the general path has to take
// over: a countdown has run out, the size or the census window is new, or the block may have been
// sampled.
#pragma once

#include "shim/backends/backend.h"
#include "shim/backends/glibc_chunk.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/count/account.h"
#include "shim/count/size_table.h"
#include "shim/entry/general_path.h"
#include "shim/pages/census.h"
#include "shim/pages/page_sizes.h"
#include "shim/sample/live_samples.h"

#include <malloc.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define OUT_OF_LINE __attribute__((noinline)) static

// Counts the block down and finds its class, if this path may have it. A size that fits a
// countdown is within the size table, so `entry` is read only after that test. `sign` is the
// census's.
ALWAYS_INLINE bool find_class(struct wire_countdown *countdown, int sign, const void *block,
                              size_t usable_bytes, const union size_entry *entry,
                              struct wire_class_counts **counts)
{
    uint64_t left;
    if (unlikely(__builtin_sub_overflow((uint64_t)countdown->left, usable_bytes, &left)))
        return false;
    uint64_t word = entry->clearance;
    if (unlikely(census_distance((uintptr_t)block + usable_bytes) >= word) &&
        !(word && census_count_at_once((uintptr_t)block, usable_bytes, sign)))
        return false;
    *counts = (void *)((char *)self.slot + (uint16_t)word);
    countdown->left = (int64_t)left;
    return true;
}

ALWAYS_INLINE bool class_count_allocation(const void *block, size_t requested_bytes,
                                          size_t usable_bytes, const union size_entry *entry)
{
    struct wire_class_counts *counts;
    if (!find_class(&self.slot->allocated, +1, block, usable_bytes, entry, &counts))
        return false;
    counts->allocations++;
    counts->requested_bytes += requested_bytes;
    counts->usable_bytes += usable_bytes;
    return true;
}

ALWAYS_INLINE bool class_count_free(const void *block, size_t usable_bytes,
                                    const union size_entry *entry)
{
    struct wire_class_counts *counts;
    if (unlikely(live_samples_may_hold((uintptr_t)block)) ||
        !find_class(&self.slot->freed, -1, block, usable_bytes, entry, &counts))
        return false;
    counts->frees++;
    counts->freed_bytes += usable_bytes;
    return true;
}

// The ways to the size. A mapped chunk is the general path's.

ALWAYS_INLINE bool count_allocation_by_header(const void *block, size_t requested_bytes)
{
    size_t word = chunk_word(block), usable_bytes = chunk_bytes(word - CHUNK_OVERHEAD_BYTES);
    return likely(!(word & CHUNK_IS_MAPPED)) &&
           class_count_allocation(block, requested_bytes, usable_bytes,
                                  size_table.by_usable + usable_bytes / SIZE_STEP);
}

ALWAYS_INLINE bool count_free_by_header(const void *block)
{
    size_t word = chunk_word(block), usable_bytes = chunk_bytes(word - CHUNK_OVERHEAD_BYTES);
    return likely(!(word & CHUNK_IS_MAPPED)) &&
           class_count_free(block, usable_bytes, size_table.by_usable + usable_bytes / SIZE_STEP);
}

ALWAYS_INLINE union size_entry entry_by_request(size_t requested_bytes)
{
    const union size_entry *entry = size_table.by_request + size_table_index(requested_bytes);
    return (union size_entry){.clearance = load_relaxed(&entry->clearance)};
}

ALWAYS_INLINE bool count_allocation_by_request(const void *block, size_t requested_bytes)
{
    if (unlikely(requested_bytes > SIZE_MAX_REQUEST_BYTES))
        return false;
    union size_entry entry = entry_by_request(requested_bytes);
    if (!class_count_allocation(block, requested_bytes, entry.usable_bytes, &entry))
        return false;
    if (entry.usable_bytes < WIRE_SMALL_BYTES || page_steps(block) > 0)
        page_sizes_tell(block, entry.usable_bytes, true);
    return true;
}

ALWAYS_INLINE bool count_free_by_request(const void *block, size_t requested_bytes)
{
    if (unlikely(requested_bytes > SIZE_MAX_REQUEST_BYTES))
        return false;
    union size_entry entry = entry_by_request(requested_bytes);
    return class_count_free(block, entry.usable_bytes, &entry);
}

ALWAYS_INLINE bool count_free_by_size(const void *block, size_t usable_bytes)
{
    return class_count_free(block, usable_bytes,
                            size_table.by_usable + size_table_index(usable_bytes));
}

// SIZE_MAX, which fits no countdown, for a mapped chunk.
ALWAYS_INLINE size_t usable_bytes_by_header(const void *block)
{
    size_t word = chunk_word(block);
    return unlikely(word & CHUNK_IS_MAPPED) ? SIZE_MAX : chunk_usable_bytes(word);
}

// For a thread that has entered a call from the state `outer`. SIZE_MAX too if that is not a state
// of the fast path.
ALWAYS_INLINE size_t fast_usable_bytes(enum state outer, void *block)
{
    if (outer == STATE_FAST_TABLE)
        return backend_usable_bytes(block);
    return outer == STATE_FAST_HEADER ? usable_bytes_by_header(block) : SIZE_MAX;
}

// Leaves a call whose block has a size that the request does not tell.
ALWAYS_INLINE void *end_measured(enum state outer, void *block, struct request request)
{
    size_t usable_bytes = block ? fast_usable_bytes(outer, block) : SIZE_MAX;
    if (unlikely(usable_bytes > CHECKPOINT_BYTES ||
                 !class_count_allocation(block, request.bytes, usable_bytes,
                                         size_table.by_usable + size_table_index(usable_bytes))))
        return end_allocation(outer, block, request);
    if (outer == STATE_FAST_TABLE)
        size_table_learn_page(block, usable_bytes, request_is_typical(request));
    thread_leave(outer);
    return block;
}

// These two leave STATE_IN_MALLOC and STATE_IN_FREE for `outer`. The second frees the block.
void *class_path_end_allocation(void *block, size_t bytes, enum state outer);
void class_path_free(void *block, enum state outer);
