// mimalloc.
#include "shim/backends/traits.h"

#include <stdio.h>

static void read_version(const struct link_map *library, char *version, size_t room)
{
    int (*ask)(void) = lookup_in(library, "mi_version").address;
    int number = ask(), base = number < 1000 ? 10 : 100;
    snprintf(version, room, "%d.%d.%d", number / base / 10, number / base % 10, number % base);
}

const struct backend_traits mimalloc_traits = {
    .shortcut = SHORTCUT_TABLE,
    .may_not_round_up = true, // with padding
    .aligns_within_blocks = true,
    .read_version = read_version,
};
