#include "shim/backends/backend.h"

#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "wire/allocators.h"
#include "wire/sanitizers.h"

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

static struct backend_traits traits_of(enum wire_allocator allocator)
{
#define X(id, name, ...)        \
    if (allocator == WIRE_##id) \
        return name##_traits;
    WIRE_ALLOCATOR_TABLE(X)
#undef X
    return (struct backend_traits){0};
}

static enum shortcut choose_shortcut(void)
{
    bool is_debug = backend.traits.is_debug_build && backend.traits.is_debug_build(backend.object);
    if (settings.without[FACILITY_SHORTCUTS] || is_debug || !backend.owns[ENTRY_USABLE_SIZE] ||
        !backend.owns[ENTRY_FREE])
        return SHORTCUT_NONE;
    return backend.traits.shortcut;
}

void backend_bind(bool is_late)
{
    const struct link_map *libc = lookup_libc(), *shim = lookup_shim();
    // Loaded after libc, as a library's library, the shim has nothing after it.
    const struct link_map *after = is_late                                       ? lookup_program()
                                   : lookup_from(shim->l_next, "malloc").address ? shim->l_next
                                                                                 : libc;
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
    backend.shim_code = (struct extent){shim->l_addr, (uintptr_t)shim->l_ld};
}

static void *find_usable_size(void)
{
    void *better =
        backend.traits.find_usable_size ? backend.traits.find_usable_size(backend.object) : NULL;
    if (better)
        return better;
    return backend.owns[ENTRY_USABLE_SIZE] ? backend.next[ENTRY_USABLE_SIZE] : NULL;
}

static struct extent find_allocator_code(void)
{
    uintptr_t near = (uintptr_t)backend.next[ENTRY_MALLOC], reach = backend.traits.code_reach_bytes;
    return reach ? (struct extent){near - reach, near + reach} : backend.code;
}

void backend_describe(void)
{
    struct wire_backend *description = &backend.description;
    description->allocator = backend_identify(backend.object);
    backend.traits = traits_of(description->allocator);
    if (backend.traits.read_version)
        backend.traits.read_version(backend.object, description->version,
                                    sizeof description->version);
    if (backend.traits.suit_version)
        backend.traits.suit_version(description->version, &backend.traits);
    backend.usable_size = find_usable_size();
    backend.shortcut = choose_shortcut();
    backend.code = lookup_extent(backend.object, PF_X);
    backend.allocator_code = find_allocator_code();
    backend.libc_code = lookup_extent(lookup_libc(), PF_X);
    backend.loader_code =
        lookup_extent(lookup_from(lookup_program(), "_dl_deallocate_tls").object, PF_X);

    description->block_overhead_bytes = backend.traits.block_overhead_bytes;
    snprintf(description->path, sizeof description->path, "%s", backend.object->l_name);
}

static bool is_sanitizer(const struct link_map *object)
{
    for (size_t i = 0; i < WIRE_SANITIZER_SYMBOL_COUNT; i++)
        if (!lookup_in(object, WIRE_SANITIZER_SYMBOLS[i]).address)
            return false;
    return true;
}

bool backend_is_sanitizer(void)
{
    const struct link_map *libc = lookup_libc();
    for (const struct link_map *object = lookup_program(); object != libc; object = object->l_next)
        if (is_sanitizer(object))
            return true;
    return false;
}

void backend_step_aside(void)
{
    memcpy(backend.anothers, backend.next, sizeof backend.anothers);
}
