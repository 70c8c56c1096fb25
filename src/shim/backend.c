#include "shim/backend.h"

#include "shim/glibc_chunk.h"
#include "shim/settings.h"
#include "shim/system.h"
#include "wire/allocators.h"

#include <gnu/libc-version.h>
#include <stdio.h>

struct backend backend;

#define X(id, symbol, ...) #symbol,
const char *const entry_names[] = {ALL_EXPORTS(X)};
#undef X

enum wire_allocator backend_identify(const struct link_map *object)
{
    for (const struct wire_allocator_info *info = wire_allocators; info->name; info++)
        if (lookup_in(object, info->signature).address)
            return info->id;
    return WIRE_OTHER_ALLOCATOR;
}

static void *own_symbol(const char *name)
{
    return lookup_in(backend.object, name).address;
}

// mallctl would start jemalloc and allocate, so find "5.3.0-0-gHASH" among its constants.
static void read_jemalloc_version(char *version, size_t room)
{
    size_t count;
    const Elf64_Phdr *segments = lookup_segments(backend.object, &count);
    for (size_t i = 0; i < count && !*version; i++) {
        if (segments[i].p_type != PT_LOAD || segments[i].p_flags != PF_R)
            continue;
        const char *start = (const char *)(backend.object->l_addr + segments[i].p_vaddr);
        const char *end = memmem(start, segments[i].p_filesz, "-0-g", 4), *first = end;
        while (first && first > start && first[-1] && strchr("0123456789.", first[-1]))
            first--;
        if (first != end)
            snprintf(version, room, "%.*s", (int)(end - first), first);
    }
}

static void read_version(enum wire_allocator allocator, char *version, size_t room)
{
    int major, minor;
    const char *patch;
    if (allocator == WIRE_GLIBC) {
        snprintf(version, room, "%s", gnu_get_libc_version());
    } else if (allocator == WIRE_JEMALLOC) {
        read_jemalloc_version(version, room);
    } else if (allocator == WIRE_TCMALLOC) {
        ((const char *(*)(int *, int *, const char **))own_symbol("tc_version"))(&major, &minor,
                                                                                 &patch);
        snprintf(version, room, "%d.%d%s", major, minor, patch);
    } else if (allocator == WIRE_MIMALLOC) {
        int number = ((int (*)(void))own_symbol("mi_version"))();
        int base = number < 1000 ? 10 : 100;
        snprintf(version, room, "%d.%d.%d", number / base / 10, number / base % 10, number % base);
    }
}

// It pads every block, and checks that new is paired with delete and malloc with free.
static bool is_debug_tcmalloc(void)
{
    return own_symbol("_ZTV25DebugMallocImplementation");
}

static enum shortcut choose_shortcut(enum wire_allocator allocator)
{
    if (settings.without[FACILITY_SHORTCUTS] || allocator == WIRE_OTHER_ALLOCATOR ||
        is_debug_tcmalloc() || !backend.owns[ENTRY_USABLE_SIZE] || !backend.owns[ENTRY_FREE])
        return SHORTCUT_NONE;
    return allocator == WIRE_GLIBC ? SHORTCUT_HEADER : SHORTCUT_TABLE;
}

void backend_bind(void)
{
    const struct link_map *libc = lookup_libc(), *shim = lookup_shim();
    // Loaded after libc, by dlopen or as a library's library, the shim has nothing after it.
    const struct link_map *after =
        lookup_from(shim->l_next, "malloc").address ? shim->l_next : libc;
    backend.object = lookup_from(after, "malloc").object;
    for (enum entry entry = 0; entry < ENTRIES; entry++) {
        struct symbol symbol = lookup_from(after, entry_names[entry]);
        if (symbol.object == shim)
            symbol = (struct symbol){0};
        backend.next[entry] = symbol.address;
        backend.owns[entry] = symbol.object == backend.object;
        backend.anothers[entry] = backend.owns[entry] ? NULL : symbol.address;
        backend.in_libc[entry] = symbol.object == libc;
    }
}

// Until tcmalloc's constructor has run, which is after those of the program's libraries, its
// malloc_usable_size allocates and answers 0. The method behind it works from the start, and takes
// the block after a `this` that it does not use. The debug build overrides that method.
static void *find_usable_size(void)
{
    void *method = own_symbol("_ZN22TCMallocImplementation16GetAllocatedSizeEPKv");
    if (method && !is_debug_tcmalloc())
        return method;
    return backend.owns[ENTRY_USABLE_SIZE] ? backend.next[ENTRY_USABLE_SIZE] : NULL;
}

void backend_describe(void)
{
    backend.usable_size = find_usable_size();
    backend.code = lookup_extent(backend.object, PF_X);
    backend.libc_code = lookup_extent(lookup_libc(), PF_X);
    backend.shim_code = lookup_extent(lookup_shim(), PF_X);

    struct wire_backend *description = &backend.description;
    description->allocator = backend_identify(backend.object);
    description->block_overhead_bytes =
        description->allocator == WIRE_GLIBC ? CHUNK_OVERHEAD_BYTES : 0;
    snprintf(description->path, sizeof description->path, "%s", backend.object->l_name);
    if (settings.selected)
        read_version(description->allocator, description->version, sizeof description->version);
    backend.shortcut = choose_shortcut(description->allocator);
}

static bool ask_jemalloc(size_t *bytes)
{
    int (*control)(const char *, void *, size_t *, void *, size_t) = own_symbol("mallctl");
    uint64_t epoch = 1;
    size_t size = sizeof *bytes;
    // Arena 4096 stands for all of them.
    return control("epoch", NULL, NULL, &epoch, sizeof epoch) == 0 &&
           control("stats.arenas.4096.tcache_bytes", bytes, &size, NULL, 0) == 0;
}

static bool ask_tcmalloc(size_t *bytes)
{
    int (*get)(const char *, size_t *) = own_symbol("MallocExtension_GetNumericProperty");
    return get && get("tcmalloc.current_total_thread_cache_bytes", bytes);
}

bool backend_thread_cache_bytes(uint64_t *bytes)
{
    return backend.description.allocator == WIRE_JEMALLOC ? ask_jemalloc(bytes)
                                                          : ask_tcmalloc(bytes);
}
