// The resident and the free bytes of each of glibc's arenas.
#include "model/process/fill.h"
#include "proc/glibc_arenas.h"

static int by_start(gconstpointer a, gconstpointer b)
{
    uint64_t first = ((const struct glibc_chunk *)a)->start;
    uint64_t second = ((const struct glibc_chunk *)b)->start;
    return (first > second) - (first < second);
}

// Each byte counts once, however often a moving chunk was met.
static uint64_t free_resident_bytes(const struct glibc_heaps *heaps,
                                    const struct glibc_arena *arena)
{
    g_autoptr(GArray) chunks = g_array_copy(arena->free_chunks);
    g_array_sort(chunks, by_start);
    uint64_t bytes = 0, counted_to = 0;
    for (guint i = 0; i < chunks->len; i++) {
        const struct glibc_chunk *chunk = &g_array_index(chunks, struct glibc_chunk, i);
        bytes += glibc_heap_resident_bytes(glibc_heap_at(heaps, chunk->start),
                                           MAX(chunk->start, counted_to), chunk->end);
        counted_to = MAX(counted_to, chunk->end);
    }
    return bytes;
}

// `places` gives the index of each arena's address, plus one. The main arena's address counts as 0.
static size_t arena_at(struct model *model, GHashTable *places, uint64_t address)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, GSIZE_TO_POINTER(address)));
    if (place == 0) {
        model->arenas.items[model->arenas.count] = (struct model_arena){
            .is_main = address == 0, .threads = NOT_OBSERVED, .least_free_bytes = NOT_OBSERVED};
        place = model->surveys.items->arenas.count = ++model->arenas.count;
        g_hash_table_insert(places, GSIZE_TO_POINTER(address), GSIZE_TO_POINTER(place));
    }
    return place - 1;
}

static void add_heap(struct model *model, GHashTable *places, const struct glibc_heap *heap)
{
    uint64_t key = heap->is_main ? 0 : heap->arena_address ? heap->arena_address : heap->start;
    size_t index = arena_at(model, places, key);
    struct model_arena *arena = &model->arenas.items[index];
    if (arena->heaps == 0 || key - heap->start < GLIBC_HEAP_BYTES)
        arena->address = heap->start;
    arena->heaps = heap->is_main ? 1 : arena->heaps + 1;
    arena->mapped_bytes += heap->end - heap->start;
    model->surveys.items->arenas.items[index].resident_bytes +=
        (double)glibc_heap_resident_bytes(heap, heap->start, heap->end);
}

static const char *unseen_free_memory(const struct glibc_heaps *heaps, const GArray *arenas)
{
    if (arenas->len > 0)
        return "free memory in glibc's thread caches and fast bins, and on lists that changed "
               "while read";
    return heaps->memory < 0
               ? "glibc's free memory, since this user may not read the process's memory; try as "
                 "root"
               : "glibc's free memory, since its arenas were not found in their usual layout";
}

void fill_arenas(struct model *model, const struct glibc_heaps *heaps)
{
    g_autoptr(GArray) arenas = glibc_arenas_read(model->inspected, heaps);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    size_t room = arenas->len + heaps->items->len;
    model->arenas.items = g_new0(struct model_arena, room);
    model->surveys.items->arenas.items = g_new0(struct model_arena_reading, room);
    double free_bytes = 0;
    for (guint i = 0; i < arenas->len; i++) {
        const struct glibc_arena *read = &g_array_index(arenas, struct glibc_arena, i);
        struct model_arena *arena =
            &model->arenas.items[arena_at(model, places, read->is_main ? 0 : read->address)];
        arena->threads = figure_exact((double)read->threads);
        arena->least_free_bytes = figure_exact((double)free_resident_bytes(heaps, read));
        free_bytes += arena->least_free_bytes.value;
    }
    for (guint i = 0; i < heaps->items->len; i++)
        add_heap(model, places, &g_array_index(heaps->items, struct glibc_heap, i));

    model->layout->arenas_are_heaps = heaps->memory < 0;
    model->layout->least_free_bytes = arenas->len ? figure_exact(free_bytes) : NOT_OBSERVED;
    blind_spots_add(model->blind_spots, "free_lists", "%s", unseen_free_memory(heaps, arenas));
}
