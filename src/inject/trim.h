// Has a live process's allocator give its free pages back to the kernel.
#pragma once

#include "inject/target.h"
#include "trace/full/events.h"
#include "words/figure.h"

struct trim {
    struct inject_target *target;
    bool is_dry_run;

    // Of the last run.
    const char *allocator;
    struct figure reachable_bytes; // as it was just before
    uint64_t released_bytes;       // by which anonymous RSS fell, while the process ran on
    uint64_t rss_before_bytes, rss_after_bytes;
    uint64_t borrowed_ns; // for which a thread was away from its own work
    GPtrArray *notes;     // sentences on what is out of reach

    // A large heap is not read at every run, and the reachable bytes are then not observed.
    struct glibc_walk *walk;
    gint64 walk_due_us;
};

// Takes a trim that has its first two fields, or has run before. A dry run reads glibc's heap from
// outside, and asks another allocator for its statistics.
bool trim_run(struct trim *trim, const struct progress *progress, GError **error);
void trim_clear(struct trim *trim);
