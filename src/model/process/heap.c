// As much of the allocator's state as can be read from outside.
#include "model/process/look.h"
#include "proc/block_types.h"
#include "proc/glibc/shapes.h"
#include "proc/malloc_library.h"
#include "proc/tcmalloc_counters.h"

// What a chunk takes besides its usable bytes.
enum { GLIBC_OVERHEAD_BYTES = 8 };

static struct look_arena *add_heap(struct trace_look *look, unsigned index,
                                   const struct glibc_heap *heap)
{
    index = MIN(index, LOOK_ARENAS - 1);
    struct look_arena *arena = &look->amounts.arenas[index];
    look->arena_count = MAX(look->arena_count, index + 1);
    if (!look->arena_addresses[index])
        look->arena_addresses[index] = heap->start;
    arena->heaps++;
    arena->mapped_bytes += heap->end - heap->start;
    arena->resident_bytes += heap->resident_bytes;
    return arena;
}

static void take_arenas(struct trace_look *look, const struct glibc_walk *walk)
{
    for (guint i = 0; i < walk->arenas->len; i++) {
        const struct glibc_arena *from = &g_array_index(walk->arenas, struct glibc_arena, i);
        struct look_arena *arena = &look->amounts.arenas[MIN(i, LOOK_ARENAS - 1)];
        arena->threads += from->threads;
        arena->used_bytes += from->usage.used_bytes;
        arena->free_bytes += from->usage.retained_bytes + from->usage.fragmented_bytes;
        if (!from->is_main && i < LOOK_ARENAS)
            look->arena_addresses[i] = from->address / GLIBC_HEAP_BYTES * GLIBC_HEAP_BYTES;
    }
    for (guint i = 0; i < walk->heaps->len; i++) {
        const struct glibc_heap *heap = &g_array_index(walk->heaps, struct glibc_heap, i);
        if (heap->arena != GLIBC_MAPPED)
            add_heap(look, heap->arena, heap);
    }
}

static void take_walk(struct trace_look *look, const struct glibc_walk *walk)
{
    struct look_amounts *amounts = &look->amounts;
    const struct glibc_usage *total = &walk->total;
    look->sight = LOOK_WALK;
    look->flags |= LOOK_HAS_MAIN_ARENA | (walk->sees_thread_caches ? LOOK_SEES_THREAD_CACHES : 0) |
                   (walk->thresholds_move ? LOOK_THRESHOLDS_MOVE : 0);
    amounts->used_bytes = total->used_bytes;
    amounts->retained_bytes = total->retained_bytes;
    amounts->fragmented_bytes = total->fragmented_bytes;
    amounts->unread_bytes = total->unread_bytes;
    amounts->doubtful_bytes = total->guessed_bytes;
    amounts->untouched_bytes = total->untouched_bytes;
    amounts->missed_bytes = total->absent_bytes + walk->unfound_bytes;
    amounts->cached_bytes = total->cached_bytes;
    amounts->fast_bytes = total->fast_bytes;
    amounts->top_bytes = total->top_chunk_bytes;
    amounts->trimmable_bytes = total->trimmable_bytes;
    amounts->mapped_blocks = walk->mapped.live_blocks;
    amounts->mapped_bytes = walk->mapped.resident_bytes;
    amounts->mmap_threshold_bytes = walk->mmap_threshold_bytes;
    amounts->trim_threshold_bytes = walk->trim_threshold_bytes;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        amounts->live[i] = (struct look_class){walk->live[i].blocks, walk->live[i].usable_bytes};
    take_arenas(look, walk);
}

static void take_types(struct trace_look *look, const struct process *process,
                       struct block_list *blocks, const struct progress *progress)
{
    g_autoptr(ResidentMemory) memory = resident_memory_open(process, NULL);
    if (!memory)
        return;
    g_autoptr(GArray) types = block_types_find(blocks, process, memory, progress);
    look->flags |= LOOK_HAS_TYPES;
    look->amounts.untyped_bytes = blocks->unlisted_bytes;
    look->type_count = MIN(types->len, LOOK_TYPES);
    for (guint i = 0; i < look->type_count; i++) {
        const struct block_type *type = &g_array_index(types, struct block_type, i);
        look->amounts.types[i] = (struct look_type){type->objects, type->own_bytes, type->bytes};
        g_strlcpy(look->type_names[i], type->name, sizeof look->type_names[i]);
    }
}

// The program break's comes first, in however many mappings it lies.
static GArray *take_shapes(struct trace_look *look, const struct process *process)
{
    GArray *heaps = glibc_heaps_by_shape(process);
    const struct glibc_heap *items = (const void *)heaps->data;
    look->sight = LOOK_SHAPES;
    for (guint i = 0; i < heaps->len; i++)
        if (items[i].arena == 0)
            add_heap(look, 0, &items[i])->heaps = 1;
    look->flags |= look->arena_count ? LOOK_HAS_MAIN_ARENA : 0;
    for (guint i = 0; i < heaps->len; i++)
        if (items[i].arena != 0)
            add_heap(look, look->arena_count, &items[i]);
    return heaps;
}

static GArray *look_at_glibc(const struct process *process, struct model_request request,
                             struct wire_backend *backend, struct trace_look *look, GError **error)
{
    struct block_list blocks;
    block_list_init(&blocks);
    struct glibc_visitor visitor = {block_list_add, &blocks};
    g_autoptr(GlibcWalk) walk = glibc_walk_visiting(process, request.names_types ? &visitor : NULL,
                                                    request.progress, error);
    if (walk) {
        take_walk(look, walk);
        g_strlcpy(backend->version, walk->version, sizeof backend->version);
        backend->block_overhead_bytes = GLIBC_OVERHEAD_BYTES;
    }
    if (walk && request.names_types)
        take_types(look, process, &blocks, request.progress);
    block_list_clear(&blocks);
    return walk ? g_array_ref(walk->heaps) : take_shapes(look, process);
}

static void look_at_tcmalloc(const struct process *process, struct trace_look *look, GError **error)
{
    g_autoptr(ResidentMemory) memory = resident_memory_open(process, error);
    struct tcmalloc_counters counters;
    if (!memory || !tcmalloc_counters_read(process, malloc_library(process), memory, &counters))
        return;
    // It grows by sbrk, and a span that was never written to is free without being resident.
    uint64_t heap_bytes = 0, taken_bytes = counters.committed_bytes - counters.free_bytes;
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        heap_bytes += g_str_equal(mapping->path, "[heap]") ? mapping->rss_bytes : 0;
    }
    uint64_t most = MIN(counters.free_bytes, process->status.rss_anon_bytes);
    uint64_t least = MIN(most, heap_bytes - MIN(heap_bytes, taken_bytes));
    look->sight = LOOK_COUNTERS;
    look->amounts.retained_bytes = most;
    look->amounts.doubtful_bytes = most - least;
}

GArray *look_at_heap(const struct process *process, struct model_request request,
                     struct wire_backend *backend, struct trace_look *look)
{
    g_autoptr(GError) error = NULL;
    const struct allocator *allocator = allocator_by_id(backend->allocator);
    bool is_a_library = !(look->flags & LOOK_IS_BUILT_IN);
    GArray *heaps = allocator->has_arenas ? look_at_glibc(process, request, backend, look, &error)
                                          : g_array_new(false, false, sizeof(struct glibc_heap));
    if (allocator == &tcmalloc_allocator && is_a_library)
        look_at_tcmalloc(process, look, &error);
    look->flags |= g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES) ? LOOK_WAS_REFUSED : 0;
    if (error)
        g_strlcpy(look->blindness, error->message, sizeof look->blindness);
    else if (look->sight != LOOK_WALK)
        g_snprintf(look->blindness, sizeof look->blindness,
                   "%s's blocks cannot be read from outside",
                   *look->allocator ? look->allocator : "this allocator");
    return heaps;
}
