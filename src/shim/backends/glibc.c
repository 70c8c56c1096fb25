// glibc's malloc.
#include "shim/backends/glibc_chunk.h"
#include "shim/backends/traits.h"

#include <gnu/libc-version.h>
#include <stdio.h>

static void read_version(const struct link_map *library, char *version, size_t room)
{
    (void)library;
    snprintf(version, room, "%s", gnu_get_libc_version());
}

const struct backend_traits glibc_traits = {
    .shortcut = SHORTCUT_HEADER,
    .block_overhead_bytes = CHUNK_OVERHEAD_BYTES,
    .has_glibc_heap = true,
    .code_reach_bytes = 24 * 1024, // its malloc.c is one object file
    .read_version = read_version,
};
