// A freed block in a thread's cache or a fast bin is still marked as in use. Their lists would take
// a read for each link, so such blocks are known by their first two words.
#pragma once

#include "proc/glibc/walker.h"

// For one heap.
struct caches {
    struct walker *walker;
    const struct glibc_heap *heap;
    unsigned fast_bins;       // a bit for each that holds a chunk
    uint64_t lowest, highest; // of all heaps
    struct {
        uint32_t asked, confirmed; // links that took a read
        uint32_t remainder;        // of that ratio, as it is applied to the rest
    } links[FAST_BINS];
};

enum cache_kind { CACHE_NONE, CACHE_OF_A_THREAD, CACHE_FAST_BIN };

void caches_init(struct caches *caches, struct walker *walker, const struct glibc_heap *heap);

// `link` is the first word as glibc would read it. Adds to `guessed_bytes` when it has to guess.
enum cache_kind caches_examine(struct caches *caches, uint64_t bytes, uint64_t link,
                               const uint64_t words[2], uint64_t *guessed_bytes);

// `words` are the first two of the chunk's block. Most blocks are ruled out at once.
static inline enum cache_kind caches_holding(struct caches *caches, uint64_t chunk, uint64_t bytes,
                                             const uint64_t words[2], uint64_t *guessed_bytes)
{
    uint64_t link =
        words[0] ^ (caches->walker->hides_links ? (chunk + CHUNK_HEADER_BYTES) >> 12 : 0);
    if (link % CHUNK_STEP_BYTES || link >= caches->highest || (link && link < caches->lowest))
        return CACHE_NONE;
    return caches_examine(caches, bytes, link, words, guessed_bytes);
}
