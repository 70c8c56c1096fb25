// The rules. Each is one file in this folder and one row here. Findings with equal shares keep
// this order.
#pragma once

#include "findings/finding.h"

// X(function, id)
#define RULE_TABLE(X)                               \
    X(memory_limit, "memory-limit")                 \
    X(bypassed, "bypassed")                         \
    X(live_growth, "live-growth")                   \
    X(mapping_growth, "mapping-growth")             \
    X(connection_memory, "connection-memory")       \
    X(huge_pages, "huge-pages")                     \
    X(thread_caches, "thread-caches")               \
    X(mmap_threshold_drift, "mmap-threshold-drift") \
    X(allocator_retention, "allocator-retention")   \
    X(fragmentation, "fragmentation")               \
    X(past_peak, "past-peak")                       \
    X(size_class_rounding, "size-class-rounding")   \
    X(lazy_free, "lazy-free")                       \
    X(not_malloc, "not-malloc")                     \
    X(quadratic_decommit, "quadratic-decommit")     \
    X(refault_churn, "refault-churn")               \
    X(release_stall, "release-stall")

// Returns true if the rule fires, having filled in the finding. Otherwise the finding is dropped.
#define X(function, id) \
    bool rule_##function(const struct analysis *analysis, struct finding *finding);
RULE_TABLE(X)
#undef X
