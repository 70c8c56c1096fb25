#include "proc/thread_stacks.h"

#include "proc/proc.h"

enum { MOST_GUARD_BYTES = 64 << 10, DEFAULT_STACK_BYTES = 8 << 20 };

// The unused end of an arena's heap is inaccessible too, but is mapped with MAP_NORESERVE.
static uint64_t guarded_bytes(const GArray *mappings, guint index)
{
    const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, index);
    const struct proc_mapping *below = index > 0 ? mapping - 1 : NULL;
    bool is_guarded = below && below->end == mapping->start && !below->inode && !mapping->inode &&
                      g_str_equal(below->permissions, "---p") && !strstr(below->flags, " nr ") &&
                      below->end - below->start <= MOST_GUARD_BYTES;
    return is_guarded ? mapping->end - mapping->start : 0;
}

GHashTable *thread_stack_sizes(const GArray *mappings)
{
    GHashTable *sizes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < mappings->len; i++) {
        gpointer size = GSIZE_TO_POINTER(guarded_bytes(mappings, i));
        gsize times = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, size));
        g_hash_table_insert(sizes, size, GSIZE_TO_POINTER(times + 1));
    }
    return sizes;
}

// The kernel may merge a stack with the mapping above it. A program's stacks come in few sizes, so
// a size that only one has is cut to the next that several share.
uint64_t thread_stack_bytes(const GArray *mappings, guint index, GHashTable *sizes)
{
    uint64_t bytes = guarded_bytes(mappings, index), usual = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sizes);
    for (gpointer size, times; bytes && g_hash_table_iter_next(&iterator, &size, &times);)
        if (GPOINTER_TO_SIZE(times) > 1 && GPOINTER_TO_SIZE(size) <= bytes)
            usual = MAX(usual, GPOINTER_TO_SIZE(size));
    return usual ? usual : MIN(bytes, DEFAULT_STACK_BYTES);
}
