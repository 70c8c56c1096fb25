// The general path: everything that the shim records about one allocation or one free. The fast
// path does the common part of this inline, and comes here for the rest. Each thread calls these
// for itself, between thread_enter and thread_leave.
#pragma once

#include "shim/base/system.h"
#include "shim/count/request.h"
#include "wire/format.h"

// The latest block that account_allocation counted.
extern PER_THREAD void *account_last_block __attribute__((visibility("hidden")));

// After the backend has returned the block. Returns whether that was a checkpoint.
bool account_allocation(void *block, struct request request);

// Before the backend gets the block back. A tick just then would take a large block for memory that
// the allocator keeps, so for one of those it returns true, and the second call follows the free.
bool account_free(void *block);
void account_after_large_free(void);

// At any time, for a block of at most CHECKPOINT_BYTES that was not sampled. Not in full mode.
void account_plain_free(uintptr_t address, uint64_t usable_bytes);

// A realloc must let go of a block before the call, since another thread may get the address at
// once, but may count it as freed only if the call succeeds.
struct departure {
    uintptr_t address;
    uint64_t usable_bytes;
    size_t chunk_word;
    uint32_t trace_number;
    bool was_sampled;
    int resident;     // of a sample, as history_look_at gives it
    uint64_t time_ns; // of a sample, read before any work that would lengthen its life
    struct wire_sample sample;
    struct wire_stream_event event;
};

void account_depart(struct departure *departure, void *block);
void account_confirm(struct departure *departure, enum wire_stream_type type);
void account_cancel(const struct departure *departure);
