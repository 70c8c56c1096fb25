// mimalloc. Each thread has a heap of its own, which only that thread tidies.
#include "allocators/allocator.h"

static void read_tuning(GStrv settings, unsigned version, struct tuning *tuning)
{
    (void)version;
    const char *large_pages = g_environ_getenv(settings, "MIMALLOC_LARGE_OS_PAGES");
    if (large_pages && !g_str_equal(large_pages, "0"))
        tuning->huge_pages_asked_by = "MIMALLOC_LARGE_OS_PAGES";
}

// No delay applies to a block that mimalloc maps by itself.
static bool advises(const struct cure_facts *facts)
{
    return !facts->unmaps;
}

#define DELAY(variable)                              \
    .setting = variable "=1000", .applies = advises, \
    .note = "Freed pages then wait a second for reuse, and go back together."

static const struct cure_row cures[] = {
    {AIL_SURPLUS,
     TO_PURGING_JEMALLOC("In place of mimalloc: any thread's free makes a block usable again.")},
    {AIL_PAST_PEAK, TO_PURGING_JEMALLOC("In place of mimalloc, which gives pages back only while "
                                        "their thread is busy.")},
    {AIL_PAST_PEAK, CURE_ACTION, .setting = "call mi_collect(true)", .risk = RISK_FILLS_AGAIN,
     .reach = REACH_SOME,
     .note = "In each thread, after it has freed much. It may leave a segment of 32 MiB a thread."},
    {AIL_HUGE_PAGES, NO_LONGER_ASKING("MIMALLOC_LARGE_OS_PAGES=0")},
    {AIL_LAZY_FREE, .setting = "MIMALLOC_PAGE_RESET=0 MIMALLOC_ALLOW_DECOMMIT=1",
     .reach = REACH_SOME,
     .note = "mimalloc then uses MADV_DONTNEED, which lowers RSS. A thread that goes idle still "
             "keeps its pages, unless it calls mi_collect(true) first."},

    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_RESET_DELAY"), .before = VERSION(1, 8)},
    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_PURGE_DELAY"), .since = VERSION(1, 8),
     .before = VERSION(2, 0)},
    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_DECOMMIT_DELAY"), .since = VERSION(2, 0),
     .before = VERSION(2, 1)},
    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_PURGE_DELAY"), .since = VERSION(2, 1)},
    {0},
};

const struct allocator mimalloc_allocator = {
    .id = WIRE_MIMALLOC,
    .variable_prefixes = {"MIMALLOC_"},
    .read_tuning = read_tuning,
    // MyISAM's functions start with mi_ too.
    .marks = {"mimalloc", .text = "mimalloc: warning: ",
              .functions = "^_?mi_(os_|prim_|unix_mmap|reserve_os|malloc|heap_malloc)",
              .statistics = "mi_stats_print()"},
    .own_call = "mi_malloc",
    .why_holds = "mimalloc keeps a heap for each thread. A block freed by another thread is not "
                 "reused until its owner allocates again.",
    .trimmer = {.why_not = "only the thread that owns a heap can give its pages back"},
    .cures = cures,
};
