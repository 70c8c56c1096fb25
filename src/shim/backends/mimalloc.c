// mimalloc.
#include "shim/backends/traits.h"

#include <stdio.h>

static void read_version(const struct link_map *library, char *version, size_t room)
{
    int (*ask)(void) = lookup_in(library, "mi_version").address;
    // 2.1.2 is 212, 3.0.12 is 3012, and 3.4.3 is 30403.
    int number = ask(), patches = number < 1000 ? 10 : 100, minors = number < 10000 ? 10 : 100;
    snprintf(version, room, "%d.%d.%d", number / patches / minors, number / patches % minors,
             number % patches);
}

const struct backend_traits mimalloc_traits = {
    .shortcut = SHORTCUT_TABLE,
    .may_not_round_up = true, // with padding
    .aligns_within_blocks = true,
    .read_version = read_version,
};
