// jemalloc.
#include "shim/backends/traits.h"
#include "wire/less.h"

#include <stdio.h>
#include <string.h>

// mallctl would start jemalloc and allocate, so find "5.3.0-0-gHASH" among its constants.
static void search_segments(const struct link_map *library, unsigned flags, char *version,
                            size_t room)
{
    size_t count;
    const Elf64_Phdr *segments = lookup_segments(library, &count);
    for (size_t i = 0; i < count && !*version; i++) {
        if (segments[i].p_type != PT_LOAD || segments[i].p_flags != flags)
            continue;
        const char *start = (const char *)(library->l_addr + segments[i].p_vaddr);
        const char *end = memmem(start, segments[i].p_filesz, "-0-g", 4), *first = end;
        while (first && first > start && first[-1] && strchr("0123456789.", first[-1]))
            first--;
        if (first != end)
            snprintf(version, room, "%.*s", (int)(end - first), first);
    }
}

// On aarch64 the constants share a segment with the code.
static void read_version(const struct link_map *library, char *version, size_t room)
{
    search_segments(library, PF_R, version, room);
    search_segments(library, PF_R | PF_X, version, room);
}

typedef int control(const char *name, void *old, size_t *old_size, void *new, size_t new_size);

static bool read_statistic(const struct link_map *library, const char *name, uint64_t *value)
{
    size_t size = sizeof *value;
    return ((control *)lookup_in(library, "mallctl").address)(name, value, &size, NULL, 0) == 0;
}

// A new epoch renews all the statistics. Arena 4096 stands for all of them.
static bool thread_cache_bytes(const struct link_map *library, uint64_t *bytes)
{
    control *ask = lookup_in(library, "mallctl").address;
    uint64_t epoch = 1;
    return ask("epoch", NULL, NULL, &epoch, sizeof epoch) == 0 &&
           read_statistic(library, "stats.arenas.4096.tcache_bytes", bytes);
}

// A block in a thread's cache counts as allocated.
static bool live_bytes(const struct link_map *library, uint64_t *bytes)
{
    uint64_t cached, allocated;
    if (!thread_cache_bytes(library, &cached) ||
        !read_statistic(library, "stats.allocated", &allocated))
        return false;
    *bytes = wire_less(allocated, cached);
    return true;
}

const struct backend_traits jemalloc_traits = {
    .shortcut = SHORTCUT_TABLE,
    .sizing_starts_thread = true,
    .read_version = read_version,
    .thread_cache_bytes = thread_cache_bytes,
    .live_bytes = live_bytes,
};
