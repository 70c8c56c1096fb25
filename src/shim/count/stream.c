#include "shim/count/stream.h"

#include "shim/base/clock.h"
#include "shim/base/thread.h"
#include "shim/base/try_lock.h"
#include "shim/pages/own_pages.h"
#include "wire/less.h"

static const struct timespec NAP = {.tv_nsec = 20 * US_NS};

PER_THREAD struct own_stream own_stream;

static struct try_lock shared_stream_lock;

void stream_start_thread(void)
{
    own_stream = (struct own_stream){0};
}

// The start of the trace counts as a first beat, since the collector has yet to find the file.
static bool collector_is_alive(void)
{
    uint64_t beat_ns = load_relaxed(&trace.header->control.collector_beat_ns);
    if (!beat_ns)
        beat_ns = trace.header->process.start_monotonic_ns;
    return clock_absolute_ns(CLOCK_MONOTONIC) < beat_ns + WIRE_COLLECTOR_PATIENCE_MS * MS_NS;
}

static bool wait_a_little(void)
{
    if (!collector_is_alive())
        return false;
    system_call(nanosleep, &NAP, NULL);
    return true;
}

// Returns how far the head may go.
static uint64_t push(struct wire_stream *stream, const struct wire_stream_event *event)
{
    uint64_t limit;
    while (unlikely(stream->head >= (limit = load_acquire(&stream->tail) + WIRE_STREAM_EVENTS)))
        if (!wait_a_little()) {
            add_shared(&stream->lost, 1);
            return 0;
        }
    stream_append(stream, *event);
    return limit;
}

// Also for a slot whose own stream found no room in the file system.
static void push_shared(const struct wire_stream_event *event)
{
    if (!section_extend(WIRE_STREAMS, 1))
        return;
    while (!try_lock_insist(&shared_stream_lock, 0))
        if (!wait_a_little()) {
            add_shared(&trace.streams[WIRE_SHARED_SLOT].lost, 1);
            return;
        }
    push(&trace.streams[WIRE_SHARED_SLOT], event);
    try_lock_release(&shared_stream_lock);
}

void stream_write(const struct wire_stream_event *event)
{
    uint32_t index = self.slot - trace.slots;
    if (unlikely(self.shares_slot) || !section_extend(WIRE_STREAMS, index + 1)) {
        push_shared(event);
        return;
    }
    own_stream.stream = &trace.streams[index];
    own_stream.limit = push(own_stream.stream, event);
}

static uint32_t saturated(uint64_t bytes)
{
    return bytes < UINT32_MAX ? bytes : UINT32_MAX;
}

void stream_allocation(uintptr_t address, struct request request, uint64_t usable_bytes)
{
    stream_write(&(struct wire_stream_event){
        .stamp = wire_stamp(),
        .address = address,
        .bytes = request.bytes,
        .rounding_bytes = saturated(wire_less(usable_bytes, request.bytes)),
        .type = request.type,
        .alignment_log2 = request_alignment_log2(request),
    });
}

struct wire_stream_event stream_prepare_free(uintptr_t address, uint64_t usable_bytes)
{
    uint64_t touched_bytes = usable_bytes < WIRE_TOUCH_MIN_BYTES
                                 ? usable_bytes
                                 : own_pages_resident_bytes(address, address + usable_bytes);
    return (struct wire_stream_event){
        .stamp = wire_stamp(),
        .address = address,
        .bytes = touched_bytes,
        .rounding_bytes = saturated(usable_bytes - touched_bytes),
    };
}

void stream_note(enum wire_stream_type type, uint64_t value)
{
    if (stream_is_on())
        stream_write(
            &(struct wire_stream_event){.stamp = wire_stamp(), .bytes = value, .type = type});
}

void stream_before_end(void)
{
    const struct wire_header *header = trace.header;
    if (!stream_is_on() || load_relaxed(&header->live_bytes) < (int64_t)(4 * MIB))
        return;
    uint64_t deadline_ns = clock_ns() + 500 * MS_NS;
    while (!load_acquire(&header->control.exit_seen) && clock_ns() < deadline_ns && wait_a_little())
        continue;
}

void stream_after_fork(void)
{
    stream_start_thread();
    try_lock_release(&shared_stream_lock);
}
