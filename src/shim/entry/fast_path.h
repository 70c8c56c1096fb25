// The inline part of the entry points: a small block is one step of a countdown and one count in
// this thread's slot. No lock, no clock, no shared write, and no call but the backend's.
//
//      a block is counted here only if it is small, outside the census and not sampled
//      a function that returns false has changed nothing, and class_path.h takes over
//      the thread's state says that it is inside the call until the count is whole
//      countdown.left >= 0 outside count_down
//
// Each instruction costs about 0.1 ns; bench/overhead counts them.
#pragma once

#include "shim/entry/class_path.h"

ALWAYS_INLINE bool count_down(struct wire_countdown *countdown, size_t usable_bytes)
{
    countdown->left -= (int64_t)usable_bytes;
    if (likely(countdown->left >= 0))
        return true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST); // keeps the subtraction one instruction
    countdown->left += (int64_t)usable_bytes;
    return false;
}

// `chunk_bytes` are the usable bytes with the backend's header.
ALWAYS_INLINE bool count_allocation(size_t requested_bytes, size_t chunk_bytes, size_t header_bytes)
{
    struct wire_slot *slot = self.slot;
    if (!count_down(&slot->allocated, chunk_bytes - header_bytes))
        return false;
    struct wire_small_counts *counts = wire_small_counts_of(slot, chunk_bytes);
    counts->allocations++;
    counts->requested_bytes += requested_bytes;
    return true;
}

// Each free counts the one before it. On a large heap its own size is still on its way from memory,
// and a store whose address waited for that would hold up the loads behind it.
ALWAYS_INLINE bool count_free(size_t chunk_bytes, size_t header_bytes)
{
    struct wire_slot *slot = self.slot;
    if (!count_down(&slot->freed, chunk_bytes - header_bytes))
        return false;
    size_t earlier_bytes = slot->latest_free_bytes;
    slot->latest_free_bytes = chunk_bytes;
    wire_small_counts_of(slot, earlier_bytes)->frees++;
    return true;
}

// glibc has the size in the word before the block. One test of it rules out a large chunk and a
// mapped one.
ALWAYS_INLINE bool is_plain_chunk(const void *block, size_t word)
{
    const size_t plain_bits = WIRE_SMALL_BYTES - WIRE_SMALL_STEP + CHUNK_FLAGS - CHUNK_IS_MAPPED;
    return likely(!(word & ~plain_bits)) &&
           likely(census_distance((uintptr_t)block + WIRE_SMALL_BYTES) <
                  size_table.small_clearance);
}

// Hides the product, or the compiler would derive the countdown's step and the place of the count
// from `steps` separately.
ALWAYS_INLINE size_t bytes_of_steps(int64_t steps)
{
    size_t bytes = (size_t)steps * WIRE_SMALL_STEP;
    __asm__("" : "+r"(bytes));
    return bytes;
}

// The others keep one size to a page, and pages/page_sizes.h knows it. The page of NULL has none.
ALWAYS_INLINE bool fast_count_allocation(enum state state, const void *block, size_t bytes)
{
    if (state == STATE_FAST_HEADER)
        return likely(block) && is_plain_chunk(block, chunk_word(block)) &&
               count_allocation(bytes, chunk_bytes(chunk_word(block)), CHUNK_OVERHEAD_BYTES);
    if (unlikely(bytes >= WIRE_SMALL_BYTES))
        return false;
    int64_t steps = size_table_steps(bytes);
    return likely((int8_t)steps == (int8_t)page_steps(block)) &&
           count_allocation(bytes, bytes_of_steps(steps), 0);
}

ALWAYS_INLINE bool fast_count_free(enum state state, const void *block)
{
    if (state == STATE_FAST_HEADER)
        return is_plain_chunk(block, chunk_word(block)) &&
               likely(!live_samples_may_hold((uintptr_t)block)) &&
               count_free(chunk_bytes(chunk_word(block)), CHUNK_OVERHEAD_BYTES);
    int64_t steps = page_steps(block);
    return likely(steps > 0) && count_free(bytes_of_steps(steps), 0);
}

// In these, `state` is the thread's, and a constant in each copy.

ALWAYS_INLINE void *fast_end_allocation(enum state state, void *block, size_t bytes)
{
    if (unlikely(!fast_count_allocation(state, block, bytes)))
        return class_path_end_allocation(block, bytes, state);
    thread_set_state(state);
    return block;
}

ALWAYS_INLINE void *fast_malloc(enum state state, size_t bytes)
{
    thread_set_state(STATE_IN_MALLOC);
    self.kept_bytes = bytes;
    void *block = NEXT(MALLOC, malloc)(bytes);
    return fast_end_allocation(state, block, self.kept_bytes);
}

ALWAYS_INLINE void fast_free(enum state state, void *block)
{
    thread_set_state(STATE_IN_FREE);
    if (unlikely(!fast_count_free(state, block)))
        return class_path_free(block, state);
    NEXT(FREE, free)(block);
    thread_set_state(state);
}
