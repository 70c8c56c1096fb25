// gperftools' tcmalloc.
#include "shim/backends/traits.h"

#include <stdio.h>

static void read_version(const struct link_map *library, char *version, size_t room)
{
    const char *(*ask)(int *, int *, const char **) = lookup_in(library, "tc_version").address;
    int major, minor;
    const char *patch;
    ask(&major, &minor, &patch);
    snprintf(version, room, "%d.%d%s", major, minor, patch);
}

// It pads every block, and checks that new is paired with delete and malloc with free.
static bool is_debug_build(const struct link_map *library)
{
    return lookup_in(library, "_ZTV25DebugMallocImplementation").address;
}

// Until tcmalloc's constructor has run, which is after those of the program's libraries, its
// malloc_usable_size allocates and answers 0. The method behind it works from the start, and takes
// the block after a `this` that it does not use. The debug build overrides that method.
static void *find_usable_size(const struct link_map *library)
{
    if (is_debug_build(library))
        return NULL;
    return lookup_in(library, "_ZN22TCMallocImplementation16GetAllocatedSizeEPKv").address;
}

static bool read_property(const struct link_map *library, const char *name, uint64_t *value)
{
    int (*get)(const char *, size_t *) =
        lookup_in(library, "MallocExtension_GetNumericProperty").address;
    return get && get(name, value);
}

static bool thread_cache_bytes(const struct link_map *library, uint64_t *bytes)
{
    return read_property(library, "tcmalloc.current_total_thread_cache_bytes", bytes);
}

static bool live_bytes(const struct link_map *library, uint64_t *bytes)
{
    return read_property(library, "generic.current_allocated_bytes", bytes);
}

const struct backend_traits tcmalloc_traits = {
    .shortcut = SHORTCUT_TABLE,
    .read_version = read_version,
    .is_debug_build = is_debug_build,
    .find_usable_size = find_usable_size,
    .thread_cache_bytes = thread_cache_bytes,
    .live_bytes = live_bytes,
};
