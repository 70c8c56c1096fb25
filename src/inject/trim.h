// Has a live process's allocator give its free pages back to the kernel.
#pragma once

#include "inject/target.h"
#include "trace/full/events.h"
#include "words/figure.h"

struct trim {
    pid_t pid;
    const char *name; // lasts as long as the target
    const char *allocator;
    bool is_dry_run;

    struct figure reachable_bytes; // as it was just before
    uint64_t released_bytes;       // by which anonymous RSS fell, while the process ran on
    uint64_t rss_before_bytes, rss_after_bytes;
    uint64_t borrowed_ns; // for which a thread was away from its own work
    GPtrArray *notes;     // sentences on what is out of reach
};

// A dry run reads glibc's heap from outside, and asks another allocator for its statistics.
// Clear the result also after a failure.
bool trim_process(struct inject_target *target, bool is_dry_run, const struct progress *progress,
                  struct trim *trim, GError **error);
void trim_clear(struct trim *trim);
