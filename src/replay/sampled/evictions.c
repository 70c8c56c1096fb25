#include "replay/sampled/evictions.h"

static struct eviction_queue *queue_of(struct evictions *evictions, uint64_t bytes)
{
    return &evictions->queues[MIN(g_bit_storage(bytes), EVICTION_SIZES - 1)];
}

static void release_oldest(struct evictions *evictions, struct eviction_queue *queue,
                           unsigned thread)
{
    if (queue->handles.length)
        evictions->release(evictions->context, thread,
                           GPOINTER_TO_UINT(g_queue_pop_head(&queue->handles)));
}

void evictions_add(struct evictions *evictions, uint64_t bytes, unsigned thread, uint32_t handle,
                   uint64_t now_ns)
{
    struct eviction_queue *queue = queue_of(evictions, bytes);
    g_queue_push_tail(&queue->handles, GUINT_TO_POINTER(handle));
    queue->latest_ns = now_ns;
    queue->latest_thread = thread;
    if (queue->handles.length * (double)bytes > evictions->most_bytes)
        release_oldest(evictions, queue, thread);
}

void evictions_make_room(struct evictions *evictions, uint64_t bytes, unsigned thread)
{
    release_oldest(evictions, queue_of(evictions, bytes), thread);
}

void evictions_flush(struct evictions *evictions, uint64_t since_ns)
{
    for (size_t i = 0; i < EVICTION_SIZES; i++) {
        struct eviction_queue *queue = &evictions->queues[i];
        while (queue->handles.length && queue->latest_ns < since_ns)
            release_oldest(evictions, queue, queue->latest_thread);
    }
}
