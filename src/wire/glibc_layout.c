#include "wire/glibc_layout.h"

#include "wire/quantity.h"

#include <string.h>

static const struct glibc_layout LAYOUTS[] = {
    {GLIBC_OLDEST_KNOWN, 31, 96, 40, 32, .has_fast_bins = true},
    {32, 33, 96, 40, 32, .has_fast_bins = true, .hides_links = true},
    {34, 34, 96, 40, 32, .has_fast_bins = true, .hides_links = true, .has_cache_key = true},
    {35, 42, 96, 60, 48, .has_fast_bins = true, .hides_links = true, .has_cache_key = true},
    {43, GLIBC_NEWEST_KNOWN, 8, 68, 48, .hides_links = true, .has_cache_key = true,
     .unsized_bytes = 16},
};

const struct glibc_layout *wire_glibc_layout(const char *version)
{
    uint64_t minor;
    if (strncmp(version, "2.", 2) != 0 || !wire_parse_count(version + 2, &minor))
        return NULL;
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof *LAYOUTS; i++)
        if (LAYOUTS[i].first <= minor && minor <= LAYOUTS[i].last)
            return &LAYOUTS[i];
    return NULL;
}

// No size belongs in the last bin, so it is always an empty list, which points two words before
// its own head.
uint64_t wire_glibc_top(const struct glibc_layout *layout, struct wire_memory memory,
                        uint64_t arena)
{
    enum { TOP_TO_LAST_BIN_BYTES = 2032 };
    uint64_t top, link, last_bin = arena + layout->top_offset + TOP_TO_LAST_BIN_BYTES;
    bool is_valid = memory.read(memory.context, last_bin, &link, sizeof link) &&
                    link == last_bin - 2 * sizeof link &&
                    memory.read(memory.context, arena + layout->top_offset, &top, sizeof top);
    return is_valid ? top : 0;
}
