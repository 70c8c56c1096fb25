#include "shim/entry/full_path.h"

#include "shim/count/stream.h"
#include "shim/entry/class_path.h"

// Waiting for the collector is the general path's job.
static bool has_room(void)
{
    return own_stream.limit && own_stream.stream->head < own_stream.limit;
}

__attribute__((noinline)) void *full_path_malloc(size_t bytes)
{
    thread_set_state(STATE_IN_MALLOC);
    void *block = NEXT(MALLOC, malloc)(bytes);
    if (unlikely(!block))
        return finish_allocation(NULL, bytes, STATE_FAST_FULL);
    int64_t left = self.slot->allocated.left;
    if (unlikely(!has_room()) ||
        !(backend.shortcut == SHORTCUT_HEADER ? count_allocation_by_header(block, bytes)
                                              : count_allocation_by_request(block, bytes)))
        return finish_allocation(block, bytes, STATE_FAST_FULL);
    uint64_t usable_bytes = left - self.slot->allocated.left;
    stream_append(own_stream.stream,
                  (struct wire_stream_event){.stamp = wire_stamp(),
                                             .address = (uintptr_t)block,
                                             .bytes = bytes,
                                             .rounding_bytes = usable_bytes - bytes,
                                             .type = WIRE_STREAM_MALLOC});
    thread_set_state(STATE_FAST_FULL);
    return block;
}

__attribute__((noinline)) void full_path_free(void *block)
{
    thread_set_state(STATE_IN_FREE);
    size_t usable_bytes = backend.shortcut == SHORTCUT_HEADER ? usable_bytes_by_header(block)
                                                              : backend_usable_bytes(block);
    if (unlikely(usable_bytes >= WIRE_TOUCH_MIN_BYTES || !has_room() ||
                 !count_free_by_size(block, usable_bytes)))
        return finish_free(block, STATE_FAST_FULL);
    stream_append(own_stream.stream, (struct wire_stream_event){.stamp = wire_stamp(),
                                                                .address = (uintptr_t)block,
                                                                .bytes = usable_bytes,
                                                                .type = WIRE_STREAM_FREE});
    NEXT(FREE, free)(block);
    thread_set_state(STATE_FAST_FULL);
}
