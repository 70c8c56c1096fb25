// A chunk that has a mapping of its own is on no list. It starts a page, which the kernel may have
// put anywhere in a mapping by merging it with its neighbours. glibc counts them, so the search
// ends when all are found, and seldom has to go through a program's own pools.
#include "proc/glibc/page_tally.h"
#include "proc/glibc/walker.h"

// A mapping with less than this part resident would take longer to search than the heap.
enum { SPARSEST = 256, ALWAYS_SEARCHED_BYTES = 1 << 30 };

struct search {
    struct walker *walker;
    GArray *found; // struct glibc_heap
    uint64_t found_bytes;
};

struct place {
    const struct proc_mapping *mapping;
    uint64_t at, limit; // how far it has been searched, and how far a chunk from it may reach
};

// 0 if no chunk starts here.
static uint64_t mapped_bytes_at(struct search *search, const struct place *place, size_t ahead)
{
    struct walker *walker = search->walker;
    if (!resident_memory_peek(walker->memory, place->at, CHUNK_HEADER_BYTES))
        resident_memory_slide(walker->memory, place->at,
                              MIN(ahead, place->mapping->end - place->at));
    const uint64_t *header = resident_memory_peek(walker->memory, place->at, CHUNK_HEADER_BYTES);
    if (!header || header[0] != 0 || (header[1] & 7) != CHUNK_IS_MAPPED)
        return 0;
    uint64_t bytes = chunk_bytes(header[1]) + walker->layout->unsized_bytes;
    return bytes % (1U << walker->memory->page_shift) == 0 && bytes <= place->limit - place->at &&
                   bytes <= walker->mapped_bytes - search->found_bytes
               ? bytes
               : 0;
}

static bool is_done(const struct search *search)
{
    return search->found->len >= search->walker->mapped_chunks ||
           search->found_bytes >= search->walker->mapped_bytes;
}

// Without `is_thorough`, it stops at the first page that starts no chunk. Among such pages, one
// long read costs less than a short one for each.
static void search_place(struct search *search, struct place *place, bool is_thorough)
{
    struct walker *walker = search->walker;
    size_t ahead = CHUNK_HEADER_BYTES;
    while (place->at < place->mapping->end && !is_done(search)) {
        const struct glibc_heap *heap = walker_heap_at(walker, place->at);
        uint64_t bytes = heap ? 0 : mapped_bytes_at(search, place, ahead);
        if (bytes) {
            struct glibc_heap chunk = {place->at, place->at + bytes, .arena = GLIBC_MAPPED};
            g_array_append_val(search->found, chunk);
            search->found_bytes += bytes;
        } else if (!heap && !is_thorough) {
            return;
        }
        ahead = bytes ? CHUNK_HEADER_BYTES : RESIDENT_WINDOW_BYTES;
        place->at = heap ? heap->end : place->at + MAX(bytes, 1U << walker->memory->page_shift);
    }
}

static bool may_hold_chunks(const struct proc_mapping *mapping)
{
    return !mapping->inode && mapping->permissions[1] == 'w' && mapping->rss_bytes > 0 &&
           !strstr(mapping->flags, " nr ") && !strstr(mapping->flags, " gd ");
}

static bool is_worth_searching(const struct proc_mapping *mapping)
{
    return mapping->end - mapping->start <= ALWAYS_SEARCHED_BYTES + SPARSEST * mapping->rss_bytes;
}

static int by_least_resident(const void *a, const void *b)
{
    uint64_t first = ((const struct place *)a)->mapping->rss_bytes;
    uint64_t second = ((const struct place *)b)->mapping->rss_bytes;
    return (first > second) - (first < second);
}

// A chunk can reach into the next mapping, as when a part of it was given other advice.
static void search_all(struct search *search)
{
    const GArray *mappings = search->walker->process->mappings;
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct place));
    struct place place = {0};
    for (guint i = 0; i < mappings->len; i++) {
        place.mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (!may_hold_chunks(place.mapping))
            continue;
        place.at = MAX(place.at, place.mapping->start);
        if (place.limit <= place.mapping->start)
            place.limit = walker_anonymous_end(search->walker, place.mapping->start);
        search_place(search, &place, false);
        if (is_worth_searching(place.mapping))
            g_array_append_val(places, place);
    }
    g_array_sort(places, by_least_resident);
    for (guint i = 0; i < places->len; i++)
        search_place(search, &g_array_index(places, struct place, i), true);
}

static void count_chunk(struct walker *walker, struct glibc_heap *chunk)
{
    struct glibc_usage *usage = &walker->walk->mapped;
    uint64_t before = usage->resident_bytes;
    struct page_tally tally = {walker->memory, usage, chunk->start, chunk->end,
                               .page_end = chunk->start};
    page_tally_add(&tally, PAGE_LIVE, chunk->end);
    chunk->resident_bytes = usage->resident_bytes - before;
    uint64_t overhead = CHUNK_HEADER_BYTES + walker->layout->unsized_bytes / 2;
    walker_count_block(walker, usage, chunk->start + CHUNK_HEADER_BYTES,
                       chunk->end - chunk->start - overhead, GLIBC_MAPPED);
}

// What looks like a chunk inside another one is a program's data.
static void count_chunks(struct walker *walker)
{
    GArray *heaps = walker->walk->heaps;
    struct glibc_heap *items = (void *)heaps->data;
    guint kept = 0;
    for (guint i = 0; i < heaps->len; i++) {
        bool is_mapped = items[i].arena == GLIBC_MAPPED;
        bool overlaps = kept > 0 && items[i].start < items[kept - 1].end;
        if (!overlaps || !is_mapped) {
            kept -= overlaps;
            items[kept++] = items[i];
        }
    }
    g_array_set_size(heaps, kept);
    for (guint i = 0; i < kept; i++)
        if (items[i].arena == GLIBC_MAPPED)
            count_chunk(walker, &items[i]);
}

void walker_find_mapped(struct walker *walker)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct glibc_heap));
    struct search search = {.walker = walker, .found = found};
    search_all(&search);
    g_array_append_vals(walker->walk->heaps, found->data, found->len);
    walker_sort_heaps(walker);
    count_chunks(walker);
    walker->walk->unfound_bytes +=
        MIN(walker->mapped_bytes - search.found_bytes, walker->process->status.vsz_bytes);
}
