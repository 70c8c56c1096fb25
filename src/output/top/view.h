// Lays out one frame of `top` on the screen, leaving out what matters least when it is small.
#pragma once

#include "analysis/monitor.h"
#include "report/report.h"

// How much of the past the chart shows, unless it shows the whole run.
#define TOP_RECENT_NS (120 * (uint64_t)1000000000)

struct top_view {
    const struct report *report;
    const struct monitor *monitor;
    bool whole_run;
    bool by_allocated; // callers are ordered by bytes ever allocated, not by those still so
    bool paused;
    const char *trouble; // why the figures are no longer fresh, or NULL
};

void top_view_draw(const struct top_view *view);
