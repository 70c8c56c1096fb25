// What a version's defaults and a process's settings come to.
#pragma once

#include <stdbool.h>

struct tuning {
    // At the start, a block this large gets a mapping of its own, and a top this large is trimmed.
    double first_threshold_bytes;
    bool thresholds_move; // freeing a mapped block raises both
    bool has_trim_threshold;
    double trim_threshold_bytes;

    // Where the allocator keeps no count: how many blocks of each small size a thread may cache.
    double cached_blocks;
    const char *huge_pages_asked_by; // the setting, in words, or NULL
};
