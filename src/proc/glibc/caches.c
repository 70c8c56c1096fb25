#include "proc/glibc/caches.h"

// For each size and each 64 MiB of heap: this bounds their time at about 50 ms a GiB.
enum { MOST_LINK_READS = 256 };

static bool has_size(struct resident_memory *memory, uint64_t chunk, uint64_t bytes)
{
    uint64_t header[2];
    return resident_memory_read(memory, chunk, header, sizeof header) &&
           chunk_bytes(header[1]) == bytes;
}

// Some distributions hide the links in versions that did not, as RHEL 8 does in 2.28.
static bool starts_hidden_list(struct resident_memory *memory, uint64_t head, uint64_t bytes)
{
    uint64_t word, block = head + CHUNK_HEADER_BYTES;
    if (!resident_memory_read(memory, block, &word, sizeof word) || word == 0 ||
        has_size(memory, word, bytes))
        return false;
    return word == block >> 12 || has_size(memory, word ^ block >> 12, bytes);
}

void caches_init(struct caches *caches, struct walker *walker, const struct glibc_heap *heap)
{
    const GArray *heaps = walker->walk->heaps;
    *caches = (struct caches){
        .walker = walker,
        .heap = heap,
        .lowest = g_array_index(heaps, struct glibc_heap, 0).start,
        .highest = g_array_index(heaps, struct glibc_heap, heaps->len - 1).end,
    };
    uint64_t heads[FAST_BINS];
    walker_read_fast_bins(
        walker, &g_array_index(walker->walk->arenas, struct glibc_arena, heap->arena), heads);
    walker->hides_links |= walker->layout->hides_links;
    for (unsigned bin = 0; bin < FAST_BINS; bin++) {
        caches->fast_bins |= (unsigned)(heads[bin] != 0) << bin;
        if (heads[bin] && !walker->hides_links)
            walker->hides_links = starts_hidden_list(walker->memory, heads[bin],
                                                     CHUNK_LEAST_BYTES + bin * CHUNK_STEP_BYTES);
    }
}

// A fast bin links chunks of one size, where a program's pointer leads to a block.
static bool leads_to_its_like(struct caches *caches, unsigned bin, uint64_t bytes, uint64_t link,
                              uint64_t *guessed_bytes)
{
    struct resident_memory *memory = caches->walker->memory;
    const uint64_t *near = resident_memory_peek(memory, link, CHUNK_HEADER_BYTES);
    if (near)
        return chunk_bytes(near[1]) == bytes;
    __typeof__(&caches->links[bin]) links = &caches->links[bin];
    if (links->asked < MOST_LINK_READS) {
        bool is_like = has_size(memory, link, bytes);
        links->asked++;
        links->confirmed += is_like;
        return is_like;
    }
    // Where all were of one kind, the rest are taken to be so too, and not for a guess.
    if (links->confirmed > 0 && links->confirmed < links->asked)
        *guessed_bytes += bytes;
    links->remainder += links->confirmed;
    bool is_like = links->remainder >= links->asked;
    links->remainder %= links->asked;
    return is_like;
}

static bool is_in_fast_bin(struct caches *caches, uint64_t bytes, uint64_t link, uint64_t word,
                           uint64_t *guessed_bytes)
{
    uint64_t bin = (bytes - CHUNK_LEAST_BYTES) / CHUNK_STEP_BYTES;
    if (bin >= FAST_BINS || !(caches->fast_bins >> bin & 1))
        return false;
    if (link == 0)
        return word != 0;
    const struct glibc_heap *heap =
        link - caches->heap->start < caches->heap->end - caches->heap->start
            ? caches->heap
            : walker_heap_at(caches->walker, link);
    if (!heap || heap->arena != caches->heap->arena)
        return false;
    // A hidden link is as a rule no pointer that a program could hold, unless the heap lies low.
    bool may_be_a_pointer = word % sizeof word == 0 && word >= caches->lowest &&
                            word < caches->highest && walker_heap_at(caches->walker, word);
    return !may_be_a_pointer ||
           leads_to_its_like(caches, (unsigned)bin, bytes, link, guessed_bytes);
}

// glibc clears the key when it hands a block out again.
enum cache_kind caches_examine(struct caches *caches, uint64_t bytes, uint64_t link,
                               const uint64_t words[2], uint64_t *guessed_bytes)
{
    if (caches->walker->key_endings[words[1] % KEY_ENDINGS] &&
        g_hash_table_contains(caches->walker->keys, GSIZE_TO_POINTER(words[1])))
        return CACHE_OF_A_THREAD;
    return is_in_fast_bin(caches, bytes, link, words[0], guessed_bytes) ? CACHE_FAST_BIN
                                                                        : CACHE_NONE;
}
