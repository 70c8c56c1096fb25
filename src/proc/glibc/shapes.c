#include "proc/glibc/shapes.h"

// Go, and a JVM with a small heap, ask for addresses below this. The kernel chooses higher ones.
static const uint64_t CHOSEN_BY_KERNEL = UINT64_C(1) << 40;

static bool is_unreserved(const struct proc_mapping *mapping)
{
    return strstr(mapping->flags, " nr ");
}

// glibc maps a whole heap, and makes its start writable as it grows. Only before 2.37 does it use
// MAP_NORESERVE. The kernel merges a full one with the next, which then count as one.
static bool is_thread_heap(const GArray *mappings, guint index)
{
    const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, index);
    const struct proc_mapping *next = mapping + 1;
    if (mapping->inode || !g_str_equal(mapping->permissions, "rw-p") ||
        mapping->start % GLIBC_HEAP_BYTES || mapping->rss_bytes + mapping->swap_bytes == 0)
        return false;
    if (!is_unreserved(mapping) && mapping->start < CHOSEN_BY_KERNEL)
        return false;
    if (mapping->end % GLIBC_HEAP_BYTES == 0)
        return true;
    return index + 1 < mappings->len && next->start == mapping->end &&
           g_str_equal(next->permissions, "---p") &&
           next->end / GLIBC_HEAP_BYTES > mapping->end / GLIBC_HEAP_BYTES &&
           is_unreserved(mapping) == is_unreserved(next);
}

GArray *glibc_heaps_by_shape(const struct process *process)
{
    GArray *heaps = g_array_new(false, false, sizeof(struct glibc_heap));
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct proc_mapping *mapping =
            &g_array_index(process->mappings, struct proc_mapping, i);
        bool is_main = g_str_equal(mapping->path, "[heap]");
        struct glibc_heap heap = {mapping->start, mapping->end, !is_main, mapping->rss_bytes};
        if (is_main || is_thread_heap(process->mappings, i))
            g_array_append_val(heaps, heap);
    }
    return heaps;
}
