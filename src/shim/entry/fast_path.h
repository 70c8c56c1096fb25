// The inline part of the entry points: count the block in this thread's slot, unless
// anything else has to happen. No lock, no clock, no shared write and no call.
//
// A counting function returns false, having changed nothing, when the general path has to take
// over: a countdown has run out, the size is new, the block may lie in a census window, or it may
// have been sampled. The thread is within the call, by its state, for as long as it counts, so that
// a signal handler can tell. Each instruction here costs about 0.1 ns; bench/overhead counts them.
#pragma once

#include "shim/backends/backend.h"
#include "shim/backends/glibc_chunk.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/count/account.h"
#include "shim/count/size_table.h"
#include "shim/entry/general_path.h"
#include "shim/pages/census.h"
#include "shim/sample/live_samples.h"

#include <malloc.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define OUT_OF_LINE __attribute__((noinline)) static

// Counts the block down and finds its class, if the fast path may have it. A size that fits a
// countdown is within the size table, so `entry` is read only after that test.
ALWAYS_INLINE bool count_down(struct wire_countdown *countdown, const void *block,
                              size_t usable_bytes, const union size_entry *entry,
                              struct wire_class_counts **counts)
{
    uint64_t left;
    if (unlikely(__builtin_sub_overflow((uint64_t)countdown->left, usable_bytes, &left)))
        return false;
    uint64_t word = entry->clearance;
    if (unlikely(census_distance((uintptr_t)block + usable_bytes) >= word))
        return false;
    *counts = (void *)((char *)self.slot + (uint16_t)word);
    countdown->left = (int64_t)left;
    return true;
}

ALWAYS_INLINE bool fast_count_allocation(const void *block, size_t requested_bytes,
                                         size_t usable_bytes, const union size_entry *entry)
{
    struct wire_class_counts *counts;
    if (!count_down(&self.slot->allocated, block, usable_bytes, entry, &counts))
        return false;
    counts->allocations++;
    counts->requested_bytes += requested_bytes;
    counts->usable_bytes += usable_bytes;
    return true;
}

ALWAYS_INLINE bool fast_count_free(const void *block, size_t usable_bytes,
                                   const union size_entry *entry)
{
    struct wire_class_counts *counts;
    if (unlikely(live_samples_may_hold((uintptr_t)block)) ||
        !count_down(&self.slot->freed, block, usable_bytes, entry, &counts))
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
           fast_count_allocation(block, requested_bytes, usable_bytes,
                                 size_table.by_usable + usable_bytes / SIZE_STEP);
}

ALWAYS_INLINE bool count_free_by_header(const void *block)
{
    size_t word = chunk_word(block), usable_bytes = chunk_bytes(word - CHUNK_OVERHEAD_BYTES);
    return likely(!(word & CHUNK_IS_MAPPED)) &&
           fast_count_free(block, usable_bytes, size_table.by_usable + usable_bytes / SIZE_STEP);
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
    return fast_count_allocation(block, requested_bytes, entry.usable_bytes, &entry);
}

ALWAYS_INLINE bool count_free_by_request(const void *block, size_t requested_bytes)
{
    if (unlikely(requested_bytes > SIZE_MAX_REQUEST_BYTES))
        return false;
    union size_entry entry = entry_by_request(requested_bytes);
    return fast_count_free(block, entry.usable_bytes, &entry);
}

ALWAYS_INLINE bool count_free_by_size(const void *block, size_t usable_bytes)
{
    return fast_count_free(block, usable_bytes,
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

// Leaves STATE_IN_MALLOC for `outer`, which is a constant in each copy of this.
ALWAYS_INLINE void *end_fast(enum state outer, void *block, size_t bytes)
{
    if (likely(block) &&
        unlikely(!(outer == STATE_FAST_HEADER ? count_allocation_by_header(block, bytes)
                                              : count_allocation_by_request(block, bytes))))
        return finish_allocation(block, bytes, outer);
    thread_set_state(outer);
    return block;
}

// Leaves a call whose block has a size that the request does not tell.
ALWAYS_INLINE void *end_measured(enum state outer, void *block, struct request request)
{
    size_t usable_bytes = block ? fast_usable_bytes(outer, block) : SIZE_MAX;
    if (unlikely(usable_bytes > CHECKPOINT_BYTES ||
                 !fast_count_allocation(block, request.bytes, usable_bytes,
                                        size_table.by_usable + size_table_index(usable_bytes))))
        return end_allocation(outer, block, request);
    thread_leave(outer);
    return block;
}

ALWAYS_INLINE void *malloc_fast(enum state state, size_t bytes)
{
    thread_set_state(STATE_IN_MALLOC);
    self.kept_bytes = bytes;
    void *block = NEXT(MALLOC, malloc)(bytes);
    return end_fast(state, block, self.kept_bytes);
}

// In STATE_FAST_TABLE.
ALWAYS_INLINE void release_by_call(void *block)
{
    thread_set_state(STATE_IN_FREE);
    self.kept_block = block;
    size_t usable_bytes = backend_usable_bytes(block);
    block = self.kept_block;
    if (unlikely(!count_free_by_size(block, usable_bytes)))
        return finish_free(block, STATE_FAST_TABLE);
    NEXT(FREE, free)(block);
    thread_set_state(STATE_FAST_TABLE);
}
