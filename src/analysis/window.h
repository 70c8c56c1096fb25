// The stretch of a run that a report covers, and how --from and --to name it.
#pragma once

#include "model/model.h"

// Both ends are inside. Times count from the start of the trace.
struct window {
    uint64_t from_ns, to_ns;
    bool narrowed; // false: the whole run
};

// Either end may be NULL. Each is a mark's label, a time since the start ("90", "1m30s", "250ms"),
// a time before the end ("-5m") or a time of day ("14:05", "2024-03-01 14:05:30").
bool window_parse(const struct model *model, const char *from, const char *to,
                  struct window *window, GError **error);

static inline bool window_holds(const struct window *window, uint64_t time_ns)
{
    return !window->narrowed || (time_ns >= window->from_ns && time_ns <= window->to_ns);
}
