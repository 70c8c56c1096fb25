#include "allocators/allocator.h"

#include <stdlib.h>
#include <string.h>

#define X(id, name, ...) &name##_allocator,
const struct allocator *const known_allocators[] = {WIRE_ALLOCATOR_TABLE(X) NULL};
#undef X

const struct allocator *allocator_by_id(enum wire_allocator id)
{
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if ((*each)->id == id)
            return *each;
    return &unknown_allocator;
}

// The length of the one that `text` starts with, or 0.
static size_t prefix_length(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return strlen(*prefixes);
    return 0;
}

const struct allocator *allocator_in_library(const char *library)
{
    g_autofree char *file = g_path_get_basename(library);
    for (const struct allocator *const *each = known_allocators; *each; each++) {
        g_autofree char *usual = g_strconcat("lib", wire_allocator_info((*each)->id)->name, NULL);
        const char *const *prefixes = (*each)->file_prefixes;
        if (*prefixes ? prefix_length(file, prefixes) > 0 : g_str_has_prefix(file, usual))
            return *each;
    }
    return &unknown_allocator;
}

// The longest prefix wins: MALLOC_CONF is not one of the MALLOC_ variables.
const struct allocator *allocator_steered_by(const char *entry)
{
    const struct allocator *best = &unknown_allocator;
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if (prefix_length(entry, (*each)->variable_prefixes) >
            prefix_length(entry, best->variable_prefixes))
            best = *each;
    return best;
}

unsigned allocator_version(const char *text)
{
    char *rest;
    unsigned long major = strtoul(text, &rest, 10);
    unsigned long minor = *rest == '.' ? strtoul(rest + 1, &rest, 10) : ULONG_MAX;
    unsigned long patch = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
    const unsigned most = VERSION(0, 1) - 1;
    return MAX(major, minor) <= most ? (unsigned)RELEASE(major, minor, MIN(patch, most))
                                     : VERSION_UNKNOWN;
}

struct tuning allocator_tuning(const struct allocator *allocator, GStrv settings, unsigned version)
{
    struct tuning tuning = {0};
    if (allocator->read_tuning)
        allocator->read_tuning(settings, version, &tuning);
    return tuning;
}
