// Neither the main arena nor malloc's parameters have a symbol. Both are in libc's initialised
// data, which is a few pages, and are known by the relations among their fields.
#include "proc/glibc/walker.h"
#include "trace/error.h"

enum {
    BINS = 127,
    MOST_ARENAS = 1 << 16,
    MOST_DATA_BYTES = 1 << 20,
    MOST_CACHE_BINS = 76,
    ATTEMPTS = 8, // at reading what takes several stores to change
};

// malloc_state, from its top on.
struct arena_state {
    uint64_t top, last_remainder;
    struct {
        uint64_t forward, backward;
    } bins[BINS];
    uint32_t bin_map[4];
    uint64_t next, next_free;
    uint64_t attached_threads, system_bytes, peak_system_bytes;
};

// The two ends of malloc_par. The second starts with four counts of 32 bits.
struct thresholds {
    uint64_t trim_bytes, top_pad_bytes, mmap_bytes, arena_test;
};
struct mapped_counts {
    uint32_t chunks, allowed_chunks, peak_chunks, thresholds_are_fixed;
};
struct mapped_sums {
    uint64_t bytes, peak_bytes, main_start, cache_bins;
};

// The start of heap_info.
struct heap_header {
    uint64_t arena, previous, bytes, writable_bytes;
};

// A copy of libc's data and bss, with zeros for what is not resident.
struct data {
    uint64_t start, bytes;
    char *copy;
};

static const struct proc_mapping *mapping_at(const struct walker *walker, guint index)
{
    return &g_array_index(walker->process->mappings, struct proc_mapping, index);
}

static int compare_with_mapping(const void *address, const void *item)
{
    const struct proc_mapping *mapping = item;
    uint64_t at = *(const uint64_t *)address;
    return (at >= mapping->end) - (at < mapping->start);
}

uint64_t walker_anonymous_end(const struct walker *walker, uint64_t address)
{
    const GArray *all = walker->process->mappings;
    const struct proc_mapping *last = mapping_at(walker, all->len - 1);
    const struct proc_mapping *mapping =
        bsearch(&address, all->data, all->len, sizeof *mapping, compare_with_mapping);
    uint64_t end = 0;
    for (; mapping && mapping <= last && !mapping->inode && mapping->permissions[1] == 'w' &&
           (!end || mapping->start == end);
         mapping++)
        end = mapping->end;
    return end;
}

static struct data copy_data(struct walker *walker)
{
    enum { USUAL_BSS_BYTES = 64 << 10 };
    const struct process_module *libc = walker->libc;
    struct data data = {0};
    for (guint i = 0; !data.start && i < walker->process->mappings->len; i++) {
        const struct proc_mapping *mapping = mapping_at(walker, i);
        if (mapping->permissions[1] == 'w' && g_str_equal(mapping->path, libc->path))
            data = (struct data){mapping->start, mapping->end - mapping->start, NULL};
    }
    data.bytes += libc->binary ? libc->binary->bss_bytes : USUAL_BSS_BYTES;
    uint64_t page_bytes = UINT64_C(1) << walker->memory->page_shift;
    data.bytes = MIN(data.bytes, MOST_DATA_BYTES) / page_bytes * page_bytes;
    data.copy = g_malloc0(data.bytes);
    for (uint64_t at = 0; at < data.bytes; at += page_bytes)
        resident_memory_read(walker->memory, data.start + at, data.copy + at, page_bytes);
    return data;
}

// The last bin is never used, so it links to itself, as if its links were those of a chunk. An
// arena other than the main one follows the header of its first heap.
static bool is_arena(const struct walker *walker, const struct arena_state *state, uint64_t address,
                     uint64_t main_address)
{
    uint64_t last_bin = address + walker->layout->top_offset +
                        offsetof(struct arena_state, bins[BINS - 1]) - CHUNK_HEADER_BYTES;
    return state->bins[BINS - 1].forward == last_bin &&
           state->bins[BINS - 1].backward == last_bin && state->top % CHUNK_STEP_BYTES == 0 &&
           (state->next == main_address ||
            state->next % GLIBC_HEAP_BYTES == walker->layout->heap_header_bytes);
}

static uint64_t find_main_arena(const struct walker *walker, struct data data)
{
    size_t offset = walker->layout->top_offset;
    for (size_t at = 0; at + offset + sizeof(struct arena_state) <= data.bytes; at += 8)
        if (is_arena(walker, (const void *)(data.copy + at + offset), data.start + at,
                     data.start + at))
            return data.start + at;
    return 0;
}

// A count may be one step ahead of its peak.
static bool take_parameters(struct walker *walker, const char *copy, size_t sums_offset)
{
    const struct thresholds *thresholds = (const void *)copy;
    const struct mapped_counts *counts = (const void *)(copy + walker->layout->mapped_offset);
    const struct mapped_sums *sums = (const void *)(copy + sums_offset);
    if (sums->cache_bins == 0 || sums->cache_bins > MOST_CACHE_BINS ||
        thresholds->arena_test == 0 || thresholds->arena_test > MOST_ARENAS ||
        counts->thresholds_are_fixed > 1 || (sums->bytes | sums->peak_bytes) % 4096 != 0 ||
        !walker_anonymous_end(walker, sums->main_start))
        return false;
    walker->walk->mmap_threshold_bytes = thresholds->mmap_bytes;
    walker->walk->trim_threshold_bytes = thresholds->trim_bytes;
    walker->walk->thresholds_move = !counts->thresholds_are_fixed;
    walker->mapped_chunks = counts->chunks;
    walker->mapped_bytes = sums->bytes;
    walker->main_start = sums->main_start;
    return true;
}

static bool find_parameters(struct walker *walker, struct data data)
{
    size_t offset = (walker->layout->mapped_offset + sizeof(struct mapped_counts) + 7) / 8 * 8;
    for (size_t at = 0; at + offset + sizeof(struct mapped_sums) <= data.bytes; at += 8)
        if (take_parameters(walker, data.copy + at, offset))
            return true;
    return false;
}

// The key is random, so it is all but never an address or a small number.
static void gather_keys(struct walker *walker, struct data data)
{
    const uint64_t *words = (const void *)data.copy;
    for (size_t i = 0; walker->layout->has_cache_key && i < data.bytes / sizeof *words; i++)
        if (words[i] >> 47 && ~words[i] >> 32) {
            g_hash_table_add(walker->keys, GSIZE_TO_POINTER(words[i]));
            walker->key_endings[words[i] % KEY_ENDINGS] = true;
        }
}

static bool read_heap_header(struct walker *walker, uint64_t start, uint64_t arena,
                             struct heap_header *header)
{
    resident_memory_forget(walker->memory, start);
    return start % GLIBC_HEAP_BYTES == 0 &&
           resident_memory_read(walker->memory, start, header, sizeof *header) &&
           header->arena == arena && header->bytes > 0 && header->bytes <= header->writable_bytes &&
           header->writable_bytes <= GLIBC_HEAP_BYTES &&
           (header->bytes | header->writable_bytes) % (1U << walker->memory->page_shift) == 0;
}

// From the heap of the top back to the one that holds the arena. A heap names its arena, so two
// arenas cannot claim the same one.
static bool add_thread_heaps(struct walker *walker, struct glibc_arena *arena, unsigned index)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *heaps = walker->walk->heaps;
    guint before = heaps->len;
    struct heap_header header;
    for (uint64_t start = walker_read_top(walker, arena) / GLIBC_HEAP_BYTES * GLIBC_HEAP_BYTES;
         g_hash_table_add(seen, GSIZE_TO_POINTER(start)) &&
         read_heap_header(walker, start, arena->address, &header);
         start = header.previous) {
        struct glibc_heap heap = {start, start + header.writable_bytes, .arena = index};
        g_array_append_val(heaps, heap);
        if (arena->address - start == walker->layout->heap_header_bytes)
            return true;
    }
    g_array_set_size(heaps, before);
    return false;
}

static void add_main_heap(struct walker *walker, uint64_t system_bytes)
{
    uint64_t page_mask = (UINT64_C(1) << walker->memory->page_shift) - 1;
    uint64_t start = walker->main_start, room = walker_anonymous_end(walker, start) - start;
    struct glibc_heap heap = {
        start & ~page_mask, (start + MIN(system_bytes, room) + page_mask) & ~page_mask, .arena = 0};
    g_array_append_val(walker->walk->heaps, heap);
}

static bool add_arena(struct walker *walker, uint64_t address, const struct arena_state *state)
{
    GArray *arenas = walker->walk->arenas;
    struct glibc_arena arena = {.address = address,
                                .lock_address = address,
                                .top_address = address + walker->layout->top_offset,
                                .top = state->top,
                                .is_main = arenas->len == 0,
                                .threads = MIN(state->attached_threads, G_MAXINT32)};
    if (arena.is_main)
        add_main_heap(walker, state->system_bytes);
    for (int attempt = 1; !arena.is_main && !add_thread_heaps(walker, &arena, arenas->len);)
        if (attempt++ == ATTEMPTS)
            return false;
    walker->arena_bytes += state->system_bytes;
    g_array_append_val(arenas, arena);
    return true;
}

// The ring runs from the main arena to the newest, and on to the oldest.
static void order_by_age(struct glibc_walk *walk)
{
    struct glibc_arena *arenas = (void *)walk->arenas->data;
    guint count = walk->arenas->len;
    for (guint i = 1; i < count - i; i++) {
        struct glibc_arena newer = arenas[i];
        arenas[i] = arenas[count - i];
        arenas[count - i] = newer;
    }
    for (guint i = 0; i < walk->heaps->len; i++) {
        struct glibc_heap *heap = &g_array_index(walk->heaps, struct glibc_heap, i);
        heap->arena = (count - heap->arena) % count;
    }
}

static bool follow_ring(struct walker *walker, uint64_t main_address)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct arena_state state = {.next = main_address};
    do {
        uint64_t address = state.next;
        if (!g_hash_table_add(seen, GSIZE_TO_POINTER(address)) ||
            g_hash_table_size(seen) > MOST_ARENAS ||
            !resident_memory_read(walker->memory, address + walker->layout->top_offset, &state,
                                  sizeof state) ||
            !is_arena(walker, &state, address, main_address) || !add_arena(walker, address, &state))
            return false;
    } while (state.next != main_address);
    order_by_age(walker->walk);
    return true;
}

static bool heaps_overlap(const GArray *heaps)
{
    const struct glibc_heap *items = (const void *)heaps->data;
    for (guint i = 1; i < heaps->len; i++)
        if (items[i].start < items[i - 1].end)
            return true;
    return false;
}

bool walker_find_state(struct walker *walker, GError **error)
{
    struct data data = copy_data(walker);
    uint64_t main_address = find_main_arena(walker, data);
    bool found = main_address && find_parameters(walker, data) && follow_ring(walker, main_address);
    gather_keys(walker, data);
    g_free(data.copy);
    walker_sort_heaps(walker);
    if (found && !heaps_overlap(walker->walk->heaps))
        return true;
    return trace_fail(error, TRACE_ERROR_DAMAGED,
                      "its arenas were not found in the layout of glibc %s%s",
                      walker->walk->version,
                      walker->process->status.swap_bytes ? ", and may be swapped out"
                      : main_address                     ? ""
                                                         : ", as before the first call of malloc");
}

uint64_t walker_read_top(struct walker *walker, struct glibc_arena *arena)
{
    resident_memory_read(walker->memory, arena->top_address, &arena->top, sizeof arena->top);
    return arena->top;
}

void walker_read_fast_bins(struct walker *walker, const struct glibc_arena *arena,
                           uint64_t heads[FAST_BINS])
{
    size_t bytes = FAST_BINS * sizeof *heads;
    if (!walker->layout->has_fast_bins ||
        !resident_memory_read(walker->memory, arena->top_address - bytes, heads, bytes))
        memset(heads, 0, bytes);
}

static uint64_t aligned(uint64_t address)
{
    return (address + CHUNK_STEP_BYTES - 1) / CHUNK_STEP_BYTES * CHUNK_STEP_BYTES;
}

bool walker_read_extent(struct walker *walker, const struct glibc_heap *heap, uint64_t *first,
                        uint64_t *limit)
{
    const struct glibc_arena *arena =
        &g_array_index(walker->walk->arenas, struct glibc_arena, heap->arena);
    if (arena->is_main) {
        uint64_t bytes, at = arena->top_address + offsetof(struct arena_state, system_bytes);
        if (!resident_memory_read(walker->memory, at, &bytes, sizeof bytes) || bytes >> 56)
            return false;
        *first = aligned(walker->main_start);
        *limit = walker->main_start + bytes;
        return true;
    }
    struct heap_header header;
    if (!read_heap_header(walker, heap->start, arena->address, &header))
        return false;
    *first = heap->start + walker->layout->heap_header_bytes;
    if (*first == arena->address)
        *first = aligned(arena->top_address + sizeof(struct arena_state));
    *limit = heap->start + header.bytes;
    return true;
}
