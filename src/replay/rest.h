// The part of a recorded process's RSS that was not its heap: code, files, stacks, static data and
// its own mappings. No allocator changes it, so a prediction is the replayed heap plus this.
#pragma once

#include "trace/trace.h"

struct rest_point {
    uint64_t time_ns, bytes;
};

struct rest {
    GArray *points;                         // in time order
    uint64_t peak_rss_bytes, at_peak_bytes; // of the point with the highest RSS
    uint64_t peak_heap_bytes;               // the most that was not the rest
    bool is_whole; // false without surveys: anonymous memory outside the heap is then left out
};

void rest_read(struct rest *rest, const struct trace *trace);
void rest_clear(struct rest *rest);

// Between two points, the lower of them, since every new peak of RSS has a point of its own.
// `next` is the number of points that lie before the time.
uint64_t rest_before(const struct rest *rest, size_t next);
