// RSS and live bytes over the window, and where the program's teardown begins.
#pragma once

#include "analysis/window.h"

struct timeline {
    struct window window;
    uint64_t first_reading_ns; // before the window, where its opening state was read earlier
    // If much of the window's history is no longer kept, the tick before the widest gap; else NULL.
    const struct model_tick *before_gap;
    // The trace's ticks inside the window. The first `working_count` come before the teardown: the
    // last fall of live bytes or of mappings, in a process that then exited.
    const struct model_tick *ticks;
    size_t count, working_count;
    uint64_t teardown_ns; // UINT64_MAX if there is none

    const struct model_tick *peak; // the working tick with the highest RSS; NULL if none has RSS
    const struct model_tick *end;  // the last working tick; NULL if there is none
    uint64_t peak_rss_bytes;       // by the kernel's high-water mark where it applies; 0 if unknown
    uint64_t peak_vsz_bytes;
    uint32_t peak_threads;

    // Over the window.
    uint64_t duration_ns;
    uint64_t user_ns, system_ns;
    uint64_t minor_faults;
    uint64_t allocations, allocated_bytes;
};

// The result points into the trace.
void timeline_read(const struct model *model, const struct window *window,
                   struct timeline *timeline);

// Whether a tick or a survey from that time belongs to the window.
bool timeline_covers(const struct timeline *timeline, uint64_t reading_ns);
