// glibc's malloc.
#include "shim/backends/glibc_chunk.h"
#include "shim/backends/traits.h"

#include <gnu/libc-version.h>
#include <stdio.h>

const struct glibc_layout *glibc_layout;

static void read_version(const struct link_map *library, char *version, size_t room)
{
    (void)library;
    snprintf(version, room, "%s", gnu_get_libc_version());
}

// One that is not known is asked for its sizes, and its heap is left unread.
static void suit_version(const char *version, struct backend_traits *traits)
{
    glibc_layout = wire_glibc_layout(version);
    if (!glibc_layout) {
        traits->shortcut = SHORTCUT_NONE;
        traits->has_glibc_heap = false;
    }
}

const struct backend_traits glibc_traits = {
    .shortcut = SHORTCUT_HEADER,
    .block_overhead_bytes = CHUNK_OVERHEAD_BYTES,
    .has_glibc_heap = true,
    .code_reach_bytes = 24 * 1024, // its malloc.c is one object file
    .read_version = read_version,
    .suit_version = suit_version,
};
