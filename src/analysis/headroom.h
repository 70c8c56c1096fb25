// How close everything under a memory limit is to it, and how fast that changes.
#pragma once

#include "analysis/window.h"

// The kernel starts to kill when what it cannot take back fills the limit.
#define HEADROOM_TIGHT_SHARE 0.90

struct headroom {
    const struct model_limit *last; // in the window; NULL if there is none, and then all is void
    double taken_bytes;             // all but the page cache
    double room_bytes;              // left for more, in memory and in swap
    bool is_tight;
    double most_cache_bytes; // in the last minutes
    double bytes_per_ns; // at which `taken_bytes` rose over those; 0 unless it did so throughout
    bool is_oom_kill;    // there is evidence that the OOM killer ended the process
};

struct headroom headroom_of(const struct model_limits *limits, const struct window *window);
