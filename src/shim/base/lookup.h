// Finds symbols in the loaded objects, in the loader's order. Unlike dlsym, it allocates nothing,
// takes no lock and leaves dlerror alone. Walking the list is for start-up, before other threads,
// or for a thread that holds the loader's lock.
#pragma once

#include <link.h>
#include <stdbool.h>

struct symbol {
    void *address; // NULL if there is no definition
    size_t bytes;
    const struct link_map *object;
    const Elf64_Sym *entry; // in the object's table
};

const struct r_debug *lookup_loader_state(void);
const struct link_map *lookup_program(void);
const struct link_map *lookup_shim(void);
const struct link_map *lookup_libc(void);

// Whether the shim was opened in a running process. For its constructor.
bool lookup_shim_is_late(void);

// The default version of a symbol in one object, or else any: libc_malloc_debug has no default.
struct symbol lookup_in(const struct link_map *object, const char *name);

// The first definition in this object or a later one.
struct symbol lookup_from(const struct link_map *object, const char *name);

// An entry of an object's dynamic section, and the table that such an entry points to. May be NULL.
const Elf64_Dyn *lookup_dynamic_entry(const struct link_map *object, Elf64_Sxword tag);
const void *lookup_dynamic_table(const struct link_map *object, Elf64_Sxword tag);

// Whether some loaded object names this one as a library that it needs.
bool lookup_is_linked(const struct link_map *library);

// An object's program headers, and through `count` their number, which may be 0.
const Elf64_Phdr *lookup_segments(const struct link_map *object, size_t *count);

struct extent {
    uintptr_t start, end;
};

static inline uintptr_t extent_bytes(struct extent extent)
{
    return extent.end - extent.start;
}

static inline bool extent_holds(struct extent extent, uintptr_t address)
{
    return address - extent.start < extent_bytes(extent);
}

// The addresses that an object's loaded segments span, of those that have all these PF_ flags.
struct extent lookup_extent(const struct link_map *object, unsigned flags);

static inline const char *file_name_of(const char *path)
{
    const char *slash = __builtin_strrchr(path, '/');
    return slash ? slash + 1 : path;
}
