#include "shim/count/account.h"

#include "shim/backends/backend.h"
#include "shim/backends/glibc_chunk.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/count/checkpoint.h"
#include "shim/count/size_table.h"
#include "shim/count/slots.h"
#include "shim/count/stream.h"
#include "shim/measure/arenas.h"
#include "shim/measure/ticks.h"
#include "shim/pages/census.h"
#include "shim/sample/history.h"
#include "shim/sample/live_samples.h"
#include "shim/sample/sampler.h"

#include <malloc.h>

PER_THREAD void *account_last_block;

// A corrupt header may say anything, and it is for the backend to complain of that.
static uint64_t usable_bytes_of(void *block, uint64_t if_unknown)
{
    const uint64_t implausible_bytes = (uint64_t)1 << 42;
    uint64_t bytes = if_unknown;
    if (backend.shortcut == SHORTCUT_HEADER)
        bytes = chunk_usable_bytes(chunk_word(block));
    else if (backend.usable_size)
        bytes = backend_usable_bytes(block);
    return bytes < implausible_bytes ? bytes : 0;
}

static void count(uint64_t *counter, uint64_t amount)
{
    if (unlikely(self.shares_slot))
        add_shared(counter, amount);
    else
        *counter += amount;
}

static bool still_tracing(void)
{
    bool is_on = is_tracing();
    if (unlikely(!is_on && !tracing_is_late))
        thread_switch_off();
    else if (unlikely(is_on && self.awaits_slot))
        slots_renew_thread();
    return is_on;
}

static void pass_checkpoint(void)
{
    sampler_follow_interval();
    checkpoint_open_countdowns();
}

bool account_allocation(void *block, struct request request)
{
    BOOKKEEPING;
    if (!still_tracing())
        return false;
    self.state = STATE_IN_SHIM;
    account_last_block = block;
    uintptr_t address = (uintptr_t)block;
    uint64_t usable_bytes = usable_bytes_of(block, request.bytes);
    size_table_learn_usable(usable_bytes);
    if (backend.shortcut == SHORTCUT_TABLE && request.type <= WIRE_STREAM_CALLOC)
        size_table_learn_request(request.bytes, usable_bytes);
    if (backend.shortcut == SHORTCUT_TABLE)
        size_table_learn_page(block, usable_bytes, request_is_typical(request));

    struct wire_class_counts *counts = &self.slot->classes[wire_size_class(usable_bytes)];
    count(&counts->allocations, 1);
    count(&counts->requested_bytes, request.bytes);
    count(&counts->usable_bytes, usable_bytes);
    if (census_concerns(address, usable_bytes))
        census_count(address, usable_bytes, +1);
    if (stream_is_on())
        stream_allocation(address, request, usable_bytes);

    sampler_begin();
    if (!checkpoint_allocated(usable_bytes))
        return false;
    unsigned arena = backend.traits.has_glibc_heap ? arenas_note_allocation(block) : WIRE_NO_ARENA;
    if (sampler.bytes_to_sample < 0)
        sampler_take(address, request.bytes, usable_bytes, arena, request.type,
                     request_alignment_log2(request));
    pass_checkpoint();
    ticks_poll(OUTSIDE_ALLOCATOR);
    return true;
}

static void depart(struct departure *departure, void *block)
{
    departure->address = 0;
    if (!still_tracing())
        return;
    uintptr_t address = departure->address = (uintptr_t)block;
    departure->usable_bytes = usable_bytes_of(block, 0);
    departure->chunk_word = backend.traits.has_glibc_heap ? chunk_word(block) : 0;
    if (departure->usable_bytes >= TICKS_MIN_STEP_BYTES)
        ticks_before_release(departure->usable_bytes);
    if (departure->chunk_word & CHUNK_IS_MAPPED)
        arenas_note_mapped_chunk(address, departure->chunk_word, false);
    departure->was_sampled =
        live_samples_may_hold(address) && live_samples_take(address, &departure->sample);
    if (departure->was_sampled) {
        departure->time_ns = clock_ns();
        departure->resident = history_look_at(&departure->sample, departure->time_ns);
    }
    if (stream_is_on())
        departure->event = stream_prepare_free(address, departure->usable_bytes);
}

static void confirm(struct departure *departure, enum wire_stream_type type)
{
    if (!departure->address)
        return;
    uint64_t usable_bytes = departure->usable_bytes;
    struct wire_class_counts *counts = &self.slot->classes[wire_size_class(usable_bytes)];
    count(&counts->frees, 1);
    count(&counts->freed_bytes, usable_bytes);
    if (census_concerns(departure->address, usable_bytes))
        census_count(departure->address, usable_bytes, -1);
    if (stream_is_on()) {
        departure->event.type = type;
        stream_write(&departure->event);
    }
    if (departure->was_sampled) {
        sampler_retire(&departure->sample, departure->time_ns);
        if (departure->resident != HISTORY_NOT_WANTED)
            history_add_block(&departure->sample, departure->resident, type, departure->time_ns);
    }
    if (chunk_bytes(departure->chunk_word) >= GLIBC_FIRST_MMAP_THRESHOLD)
        arenas_note_large_free(departure->chunk_word, type == WIRE_STREAM_FREE);
    if (!checkpoint_freed(usable_bytes))
        return;
    pass_checkpoint();
    if (usable_bytes < TICKS_MIN_STEP_BYTES)
        ticks_poll(OUTSIDE_ALLOCATOR);
}

void account_depart(struct departure *departure, void *block)
{
    BOOKKEEPING;
    depart(departure, block);
    departure->trace_number = self.trace_number;
}

// The trace may have ended during the call, and another begun.
static bool is_of_this_trace(const struct departure *departure)
{
    return !tracing_is_late || (is_tracing() && departure->trace_number == self.trace_number);
}

void account_confirm(struct departure *departure, enum wire_stream_type type)
{
    BOOKKEEPING;
    if (is_of_this_trace(departure))
        confirm(departure, type);
}

void account_cancel(const struct departure *departure)
{
    BOOKKEEPING;
    if (!departure->address || !is_of_this_trace(departure))
        return;
    if (departure->chunk_word & CHUNK_IS_MAPPED)
        arenas_note_mapped_chunk(departure->address, departure->chunk_word, true);
    if (departure->was_sampled && !live_samples_add(&departure->sample))
        sampler_retire(&departure->sample, departure->time_ns);
}

bool account_free(void *block)
{
    BOOKKEEPING;
    struct departure departure;
    depart(&departure, block);
    confirm(&departure, WIRE_STREAM_FREE);
    return departure.address && departure.usable_bytes >= TICKS_MIN_STEP_BYTES;
}

void account_after_large_free(void)
{
    BOOKKEEPING;
    if (still_tracing())
        ticks_poll(OUTSIDE_ALLOCATOR);
}

void account_plain_free(uintptr_t address, uint64_t usable_bytes)
{
    BOOKKEEPING;
    if (still_tracing())
        confirm(&(struct departure){.address = address, .usable_bytes = usable_bytes},
                WIRE_STREAM_REALLOC_FROM);
}
