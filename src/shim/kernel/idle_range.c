#include "shim/kernel/idle_range.h"

#include "shim/base/system.h"

#include <sys/resource.h>

struct idle_range {
    struct extent pages; // of the thread's latest long MADV_DONTNEED
    uint64_t faults;     // the thread's, before that call
};

static PER_THREAD struct idle_range latest;

// A shorter range takes one look, which costs no more than counting the faults.
static bool is_long(struct extent pages)
{
    return extent_bytes(pages) > 4 * MIB;
}

static bool outgrows(struct extent outer, struct extent inner)
{
    return outer.start <= inner.start && inner.end <= outer.end &&
           extent_bytes(outer) > extent_bytes(inner);
}

struct extent idle_range_within(struct extent pages)
{
    struct idle_range before = latest;
    struct rusage usage = {0};
    if (!is_long(pages) || system_call(getrusage, RUSAGE_THREAD, &usage))
        return (struct extent){0};
    latest = (struct idle_range){.faults = usage.ru_minflt + usage.ru_majflt};
    bool is_idle = latest.faults == before.faults && outgrows(pages, before.pages);
    return is_idle ? before.pages : (struct extent){0};
}

void idle_range_keep(struct extent pages)
{
    if (is_long(pages))
        latest.pages = pages;
}

void idle_range_after_fork(void)
{
    latest = (struct idle_range){0};
}
