#include "wire/cached_top.h"

enum {
    MOST_FAST_BYTES = 128,
    MOST_CACHED_BYTES = 1040,
    MOST_HEAP_HEADER_BYTES = 48,
    MOST_CHUNKS = 256, // a read or two each, so this bounds the time at about half a millisecond
};

struct header {
    uint64_t previous_bytes; // holds only if the chunk before is free
    uint64_t word;           // its size and flags
};

// The start of a thread arena's heap.
struct heap {
    uint64_t arena, previous, bytes;
};

// Before links were hidden, the key was the address of the cache, whose chunk has one of these
// sizes.
static bool is_a_cache(struct wire_memory memory, uint64_t address)
{
    enum { CACHE_BYTES = 0x290, CACHE_BYTES_BEFORE_2_30 = 0x250 };
    struct header header;
    return address % CHUNK_STEP_BYTES == 0 &&
           memory.read(memory.context, address - sizeof header, &header, sizeof header) &&
           (chunk_bytes(header.word) == CACHE_BYTES ||
            chunk_bytes(header.word) == CACHE_BYTES_BEFORE_2_30);
}

// A cached block starts with the address of the next one of its size, or 0, from 2.32 mixed with
// its own. The thread's cache also puts a key behind that, and clears it when the block is reused.
// A plain link proves nothing, since a live list has the same.
static bool is_cached(const struct glibc_layout *layout, struct wire_memory memory, uint64_t chunk,
                      const struct header *copy)
{
    uint64_t bytes = chunk_bytes(copy->word), key = copy[1].word;
    if (!layout->hides_links)
        return is_a_cache(memory, key);
    uint64_t next = copy[1].previous_bytes ^ (chunk + sizeof *copy) >> 12;
    if (next % CHUNK_STEP_BYTES || (!key && (bytes > MOST_FAST_BYTES || !layout->has_fast_bins)))
        return false;
    // A cache links blocks, and a fast bin their chunks.
    struct header around[2];
    return !next ||
           (memory.read(memory.context, next - sizeof *around, around, sizeof around) &&
            (chunk_bytes(around[0].word) == bytes || chunk_bytes(around[1].word) == bytes));
}

// Nothing leads back to a chunk that is in use, so each size that a cache takes is tried.
static uint64_t cached_bytes_before(const struct glibc_layout *layout, struct wire_memory memory,
                                    uint64_t chunk)
{
    struct header before[MOST_CACHED_BYTES / CHUNK_STEP_BYTES];
    if (!memory.read(memory.context, chunk - sizeof before, before, sizeof before))
        return 0;
    for (uint64_t bytes = CHUNK_LEAST_BYTES; bytes <= sizeof before; bytes += CHUNK_STEP_BYTES) {
        const struct header *copy = &before[(sizeof before - bytes) / CHUNK_STEP_BYTES];
        if (chunk_bytes(copy->word) == bytes && is_cached(layout, memory, chunk - bytes, copy))
            return bytes;
    }
    return 0;
}

// An arena's earlier heap can go once its later one is empty. It ends in two fences, of which the
// second gives the size of the first. Returns that first one, or 0 if this chunk starts no heap.
static uint64_t end_of_earlier_heap(struct wire_memory memory, uint64_t chunk)
{
    struct heap heap;
    struct header fence;
    if (chunk % GLIBC_HEAP_BYTES > MOST_HEAP_HEADER_BYTES ||
        !memory.read(memory.context, chunk - chunk % GLIBC_HEAP_BYTES, &heap, sizeof heap) ||
        heap.previous % GLIBC_HEAP_BYTES)
        return 0;
    uint64_t start = heap.previous;
    if (!memory.read(memory.context, start, &heap, sizeof heap))
        return 0;
    uint64_t last = start + heap.bytes - sizeof fence;
    return memory.read(memory.context, last, &fence, sizeof fence) ? last - fence.previous_bytes
                                                                   : 0;
}

void wire_cached_top_add(struct wire_cached_top *sum, const struct glibc_layout *layout,
                         struct wire_memory memory, uint64_t top)
{
    struct wire_cached_top above = {0};
    uint64_t chunk = top;
    for (unsigned step = 0; step < MOST_CHUNKS; step++) {
        uint64_t earlier = end_of_earlier_heap(memory, chunk);
        chunk = earlier ? earlier : chunk;
        struct header header;
        if (!memory.read(memory.context, chunk, &header, sizeof header))
            return;
        bool is_free = !(header.word & CHUNK_PREVIOUS_IN_USE);
        uint64_t bytes =
            is_free ? header.previous_bytes : cached_bytes_before(layout, memory, chunk);
        if (!bytes || bytes > chunk)
            return;
        chunk -= bytes;
        if (!is_free) {
            above.blocks++;
            above.fast_blocks += layout->has_fast_bins && bytes <= MOST_FAST_BYTES;
        } else if (above.blocks || above.pinned_bytes) {
            sum->pinned_bytes += bytes;
            sum->blocks += above.blocks;
            sum->fast_blocks += above.fast_blocks;
            above = (struct wire_cached_top){.pinned_bytes = bytes};
        }
    }
}
