#include "collect/full/large_blocks.h"

#include "collect/locate.h"
#include "proc/proc.h"

#include <unistd.h>

enum { STEP_PAGES = 8192 };

struct block {
    uint64_t address; // the key
    uint64_t bytes;
    uint64_t reported_bytes;
    uint64_t done_bytes, resident_bytes; // of the look in progress
    uint16_t stream;
    bool reported;
    GList turn;
};

struct large_blocks {
    const struct trace_file *live;
    bool opened;
    int pagemap;
    size_t page_bytes;
    GHashTable *by_address; // the blocks that are not yet wholly resident
    GQueue turns;           // the same
};

struct large_blocks *large_blocks_new(const struct trace_file *live)
{
    struct large_blocks *blocks = g_new(struct large_blocks, 1);
    *blocks = (struct large_blocks){
        .live = live,
        .pagemap = -1,
        .page_bytes = sysconf(_SC_PAGESIZE),
        .by_address = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
    };
    return blocks;
}

void large_blocks_free(struct large_blocks *blocks)
{
    if (blocks->pagemap >= 0)
        close(blocks->pagemap);
    g_hash_table_unref(blocks->by_address);
    g_free(blocks);
}

static void forget(struct large_blocks *blocks, struct block *block)
{
    g_queue_unlink(&blocks->turns, &block->turn);
    g_hash_table_remove(blocks->by_address, block);
}

void large_blocks_follow(struct large_blocks *blocks, const struct full_event *event)
{
    struct block *block = g_hash_table_lookup(blocks->by_address, &event->address);
    if (block)
        forget(blocks, block);
    if (!full_is_allocation(event->type) || (blocks->opened && blocks->pagemap < 0))
        return;
    block = g_new(struct block, 1);
    *block = (struct block){.address = event->address,
                            .bytes = event->bytes,
                            .stream = event->stream,
                            .turn.data = block};
    g_hash_table_add(blocks->by_address, block);
    g_queue_push_tail_link(&blocks->turns, &block->turn);
}

// The descriptor stays with this address space, and reads nothing after an exec or the exit.
static bool open_pagemap(struct large_blocks *blocks)
{
    if (!blocks->opened) {
        pid_t pid = locate_process(blocks->live);
        blocks->pagemap = pid ? proc_open_pagemap(pid, NULL) : -1;
        blocks->opened = true;
    }
    return blocks->pagemap >= 0;
}

static bool look_further(struct large_blocks *blocks, struct block *block)
{
    unsigned char resident[STEP_PAGES];
    uint64_t start = block->address + block->done_bytes, offset = start % blocks->page_bytes;
    uint64_t bytes =
        MIN(block->bytes - block->done_bytes, STEP_PAGES * blocks->page_bytes - offset);
    size_t pages = (offset + bytes + blocks->page_bytes - 1) / blocks->page_bytes;
    if (!proc_read_residency(blocks->pagemap, start, pages, resident))
        return false;
    for (size_t i = 0; i < pages; i++)
        block->resident_bytes += resident[i] * blocks->page_bytes;
    block->done_bytes += bytes;
    return true;
}

static void end_look(struct large_blocks *blocks, struct block *block, GArray *events)
{
    uint64_t resident_bytes = MIN(block->resident_bytes, block->bytes);
    if (!block->reported || resident_bytes > block->reported_bytes) {
        struct full_event event = {.address = block->address,
                                   .bytes = resident_bytes,
                                   .stream = block->stream,
                                   .type = FULL_TOUCHED};
        g_array_append_val(events, event);
        block->reported = true;
        block->reported_bytes = resident_bytes;
    }
    block->done_bytes = block->resident_bytes = 0;
    g_queue_push_tail_link(&blocks->turns, g_queue_pop_head_link(&blocks->turns));
    if (resident_bytes == block->bytes)
        forget(blocks, block);
}

void large_blocks_start_over(struct large_blocks *blocks)
{
    struct block *block = g_queue_peek_head(&blocks->turns);
    if (block)
        block->done_bytes = block->resident_bytes = 0;
}

void large_blocks_look(struct large_blocks *blocks, uint64_t deadline_ns, GArray *events)
{
    for (unsigned left = blocks->turns.length; left && open_pagemap(blocks);) {
        struct block *block = g_queue_peek_head(&blocks->turns);
        if (!look_further(blocks, block)) {
            forget(blocks, block);
            left--;
        } else if (block->done_bytes == block->bytes) {
            end_look(blocks, block, events);
            left--;
        }
        if (trace_clock_ns() > deadline_ns)
            break;
    }
}
