#include "proc/glibc/walker.h"
#include "wire/less.h"

#include <unistd.h>

static int compare_with_heap(const void *address, const void *item)
{
    const struct glibc_heap *heap = item;
    uint64_t at = *(const uint64_t *)address;
    return (at >= heap->end) - (at < heap->start);
}

const struct glibc_heap *walker_heap_at(const struct walker *walker, uint64_t address)
{
    const GArray *heaps = walker->walk->heaps;
    return bsearch(&address, heaps->data, heaps->len, sizeof(struct glibc_heap), compare_with_heap);
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = ((const struct glibc_heap *)a)->start;
    uint64_t second = ((const struct glibc_heap *)b)->start;
    return (first > second) - (first < second);
}

void walker_sort_heaps(struct walker *walker)
{
    g_array_sort(walker->walk->heaps, by_start);
}

void walker_advance(const struct walker *walker, uint64_t bytes)
{
    const struct progress *progress = walker->progress;
    if (progress && progress->report)
        progress->report(progress->context,
                         (double)(walker->done_bytes + bytes) / (double)(walker->all_bytes + 1));
}

static void walk_heaps(struct walker *walker)
{
    GArray *heaps = walker->walk->heaps;
    struct glibc_heap *items = (void *)heaps->data;
    for (guint i = 0; i < heaps->len; i++)
        walker->all_bytes += items[i].end - items[i].start;
    for (guint i = 0; i < heaps->len; i++) {
        if (items[i].arena != GLIBC_MAPPED)
            walker_walk_heap(walker, &items[i]);
        walker->done_bytes += items[i].end - items[i].start;
        walker_advance(walker, 0);
    }
}

static void add_usage(struct glibc_usage *sum, const struct glibc_usage *part)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)part)[i];
}

static void add_up(struct walker *walker)
{
    struct glibc_walk *walk = walker->walk;
    walk->total = walk->mapped;
    walk->is_writable = true;
    walk->sees_thread_caches = walker->layout->has_cache_key;
    for (guint i = 0; i < walk->arenas->len; i++) {
        struct glibc_arena *arena = &g_array_index(walk->arenas, struct glibc_arena, i);
        add_usage(&walk->total, &arena->usage);
        const struct glibc_heap *heap = walker_heap_at(walker, walker_read_top(walker, arena));
        walk->is_writable &= arena->has_valid_top || (heap && heap->arena == i);
    }
}

static bool still_runs(const struct walker *walker, GError **error)
{
    char byte;
    uint64_t address = g_array_index(walker->walk->arenas, struct glibc_arena, 0).address;
    if (pread(walker->memory->file, &byte, 1, (off_t)address) == 1)
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "it ended while its heap was read");
    return false;
}

// The mapped chunks come first, while glibc's count of them is fresh.
static bool walk_all(struct walker *walker, GError **error)
{
    if (!walker_find_state(walker, error))
        return false;
    uint64_t found_bytes = 0;
    for (guint i = 0; i < walker->walk->heaps->len; i++) {
        const struct glibc_heap *heap = &g_array_index(walker->walk->heaps, struct glibc_heap, i);
        found_bytes += heap->end - heap->start;
    }
    walker->walk->unfound_bytes =
        MIN(wire_less(walker->arena_bytes, found_bytes), walker->process->status.vsz_bytes);
    walker_find_mapped(walker);
    walk_heaps(walker);
    add_up(walker);
    return still_runs(walker, error);
}

struct glibc_walk *glibc_walk_visiting(const struct process *process,
                                       const struct glibc_visitor *visitor,
                                       const struct progress *progress, GError **error)
{
    g_autoptr(ResidentMemory) memory = resident_memory_open(process, error);
    if (!memory)
        return NULL;
    g_autoptr(GlibcWalk) walk = g_new0(struct glibc_walk, 1);
    walk->arenas = g_array_new(false, false, sizeof(struct glibc_arena));
    walk->heaps = g_array_new(false, false, sizeof(struct glibc_heap));
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
    struct walker walker = {.process = process,
                            .memory = memory,
                            .progress = progress,
                            .walk = walk,
                            .visitor = visitor,
                            .keys = keys};
    walker.layout = glibc_layout_of(process, memory, &walker.libc, walk->version, error);
    return walker.layout && walk_all(&walker, error) ? g_steal_pointer(&walk) : NULL;
}

struct glibc_walk *glibc_walk(const struct process *process, const struct progress *progress,
                              GError **error)
{
    return glibc_walk_visiting(process, NULL, progress, error);
}

void glibc_walk_free(struct glibc_walk *walk)
{
    if (!walk)
        return;
    g_array_unref(walk->arenas);
    g_array_unref(walk->heaps);
    g_free(walk);
}
