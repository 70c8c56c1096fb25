// glibc's mmap and trim thresholds at a moment of the run. Freeing a mapped block raises the first
// to that block's size, up to 32 MiB, and the second to twice that, unless a setting fixes them.
#pragma once

#include "model/model.h"

struct thresholds {
    double trim_bytes;
    // The block that raised them. All 0 if none has.
    double raised_to_bytes;
    uint64_t raised_ns;
    size_t site;
};

struct thresholds thresholds_at(const struct model *model, uint64_t time_ns);
