// The shim's side of full mode: writes this thread's events for the collector (wire/stream.h).
// Each thread calls these for itself, within an entry point.
#pragma once

#include "shim/arch/arch.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "shim/count/request.h"

struct own_stream {
    struct wire_stream *stream;
    uint64_t limit; // its head may go this far without another look at its tail
};

extern PER_THREAD struct own_stream own_stream __attribute__((visibility("hidden")));

void stream_start_thread(void);

static inline bool stream_is_on(void)
{
    return settings.full;
}

// There must be room. The collector was the last to touch the lines ahead, so they are fetched
// early. A copy of the whole event would go through the stack, and stall on the stores before it.
static inline void stream_append(struct wire_stream *stream, struct wire_stream_event event)
{
    enum { AHEAD = 16 };
    uint64_t head = stream->head;
    arch_claim_line(&stream->events[(head + AHEAD) % WIRE_STREAM_EVENTS]);
    struct wire_stream_event *place = &stream->events[head % WIRE_STREAM_EVENTS];
    store_relaxed(&place->stamp, event.stamp);
    store_relaxed(&place->address, event.address);
    store_relaxed(&place->bytes, event.bytes);
    store_relaxed(&place->rounding_bytes, event.rounding_bytes);
    store_relaxed(&place->type, event.type);
    store_relaxed(&place->alignment_log2, event.alignment_log2);
    store_release(&stream->head, head + 1);
}

void stream_allocation(uintptr_t address, struct request request, uint64_t usable_bytes);

// Stamps a free, which is written later, with its type.
struct wire_stream_event stream_prepare_free(uintptr_t address, uint64_t usable_bytes);
void stream_write(const struct wire_stream_event *event);

// An event that concerns no block. Does nothing outside full mode.
void stream_note(enum wire_stream_type type, uint64_t value);

// Lets the collector see which pages of the blocks that are never freed were touched.
void stream_before_end(void);

void stream_after_fork(void);
