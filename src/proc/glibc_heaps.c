#include "proc/glibc_heaps.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// The start of glibc's heap_info, which is the same in every version.
struct heap_header {
    uint64_t arena, previous, bytes, protected_bytes;
};

enum { LONGEST_HEADER_BYTES = 64 }; // an arena follows the header of its first heap

static void clear_heap(gpointer heap)
{
    g_free(((struct glibc_heap *)heap)->resident);
}

static bool is_header(const struct heap_header *header)
{
    uint64_t arena_offset = header->arena % GLIBC_HEAP_BYTES;
    return arena_offset >= sizeof *header && arena_offset <= LONGEST_HEADER_BYTES &&
           header->previous % GLIBC_HEAP_BYTES == 0 && header->bytes > 0 &&
           header->bytes <= GLIBC_HEAP_BYTES;
}

// glibc reserves the whole heap with MAP_NORESERVE, and makes its start writable as it grows.
static bool has_heap_shape(const GArray *mappings, guint index, uint64_t start)
{
    const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, index);
    const struct proc_mapping *next = mapping + 1;
    if (mapping->end >= start + GLIBC_HEAP_BYTES)
        return strstr(mapping->flags, " nr ") && mapping->start % GLIBC_HEAP_BYTES == 0;
    return index + 1 < mappings->len && next->start == mapping->end &&
           g_str_equal(next->permissions, "---p") && next->end >= start + GLIBC_HEAP_BYTES;
}

static bool add_heap(struct glibc_heaps *heaps, struct glibc_heap heap, int pagemap)
{
    size_t pages = (heap.end - heap.start) / (size_t)getpagesize();
    heap.resident = g_malloc(pages);
    g_array_append_val(heaps->items, heap);
    if (proc_read_residency(pagemap, heap.start, pages, heap.resident))
        return true;
    g_array_set_size(heaps->items, heaps->items->len - 1);
    return false;
}

static void try_thread_heap(struct glibc_heaps *heaps, struct glibc_heap heap, bool has_shape,
                            int pagemap)
{
    unsigned char is_resident = 0;
    struct heap_header header;
    if (heaps->memory >= 0 && proc_read_residency(pagemap, heap.start, 1, &is_resident) &&
        is_resident &&
        pread(heaps->memory, &header, sizeof header, (off_t)heap.start) == sizeof header) {
        heap.arena_address = header.arena;
        has_shape = is_header(&header);
    }
    if (has_shape)
        add_heap(heaps, heap, pagemap);
}

// The kernel merges a full heap with the one after it, so a mapping may hold several.
static void search_mapping(struct glibc_heaps *heaps, const GArray *mappings, guint index,
                           int pagemap)
{
    const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, index);
    if (g_str_equal(mapping->path, "[heap]")) {
        add_heap(heaps, (struct glibc_heap){mapping->start, mapping->end, .is_main = true},
                 pagemap);
        return;
    }
    if (mapping->inode || !g_str_equal(mapping->permissions, "rw-p") ||
        mapping->rss_bytes + mapping->swap_bytes == 0)
        return;
    uint64_t start = (mapping->start + GLIBC_HEAP_BYTES - 1) / GLIBC_HEAP_BYTES * GLIBC_HEAP_BYTES;
    for (; start < mapping->end; start += GLIBC_HEAP_BYTES) {
        struct glibc_heap heap = {.start = start,
                                  .end = MIN(mapping->end, start + GLIBC_HEAP_BYTES)};
        try_thread_heap(heaps, heap, has_heap_shape(mappings, index, start), pagemap);
    }
}

void glibc_heaps_find(const struct process *process, struct glibc_heaps *heaps)
{
    g_autofree char *path = proc_path(process->pid, "mem");
    heaps->memory = open(path, O_RDONLY | O_CLOEXEC);
    heaps->memory_errno = heaps->memory < 0 ? errno : 0;
    heaps->items = g_array_new(FALSE, FALSE, sizeof(struct glibc_heap));
    g_array_set_clear_func(heaps->items, clear_heap);
    int pagemap = proc_open_pagemap(process->pid, NULL);
    if (pagemap < 0)
        return;
    for (guint i = 0; i < process->mappings->len; i++)
        search_mapping(heaps, process->mappings, i, pagemap);
    close(pagemap);
}

void glibc_heaps_clear(struct glibc_heaps *heaps)
{
    if (heaps->items && heaps->memory >= 0)
        close(heaps->memory);
    g_clear_pointer(&heaps->items, g_array_unref);
}

static int compare_with_heap(const void *address, const void *item)
{
    const struct glibc_heap *heap = item;
    return (*(const uint64_t *)address >= heap->end) - (*(const uint64_t *)address < heap->start);
}

const struct glibc_heap *glibc_heap_at(const struct glibc_heaps *heaps, uint64_t address)
{
    return heaps->items->len == 0 ? NULL
                                  : bsearch(&address, heaps->items->data, heaps->items->len,
                                            sizeof(struct glibc_heap), compare_with_heap);
}

uint64_t glibc_heap_resident_bytes(const struct glibc_heap *heap, uint64_t start, uint64_t end)
{
    uint64_t page_bytes = (uint64_t)getpagesize(), bytes = 0;
    end = MIN(end, heap->end);
    for (uint64_t at = MAX(start, heap->start), next; at < end; at = next) {
        next = MIN(end, (at / page_bytes + 1) * page_bytes);
        bytes += heap->resident[(at - heap->start) / page_bytes] * (next - at);
    }
    return bytes;
}

bool glibc_heaps_read(const struct glibc_heaps *heaps, uint64_t address, void *to, size_t bytes)
{
    const struct glibc_heap *heap = glibc_heap_at(heaps, address);
    return heap && glibc_heap_resident_bytes(heap, address, address + bytes) == bytes &&
           pread(heaps->memory, to, bytes, (off_t)address) == (ssize_t)bytes;
}
