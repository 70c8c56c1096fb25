// mimalloc. Each thread has a heap of its own, which only that thread tidies.
#include "allocators/allocator.h"

// Three series are released side by side, so a change has a first release in each.
struct change {
    unsigned first_of_series[3];
};

// Purge options replace the reset and decommit ones.
static const struct change PURGES = {{RELEASE(1, 8, 2), RELEASE(2, 1, 2), RELEASE(3, 0, 0)}};
static const struct change ASKS_FOR_THP = {{RELEASE(1, 9, 6), RELEASE(2, 2, 6), RELEASE(3, 1, 6)}};

static bool has(const struct change *change, unsigned version)
{
    unsigned series = CLAMP(version / VERSION(1, 0), 1, G_N_ELEMENTS(change->first_of_series));
    return version >= change->first_of_series[series - 1];
}

static bool is_on(GStrv settings, const char *variable, bool by_default)
{
    const char *value = g_environ_getenv(settings, variable);
    return value ? !g_regex_match_simple("^(0|no|off|false)$", value,
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0)
                 : by_default;
}

static void read_tuning(GStrv settings, unsigned version, struct tuning *tuning)
{
    if (is_on(settings, "MIMALLOC_LARGE_OS_PAGES", false))
        tuning->huge_pages_asked_by = "MIMALLOC_LARGE_OS_PAGES";
    else if (has(&PURGES, version) && is_on(settings, "MIMALLOC_ALLOW_LARGE_OS_PAGES", false))
        tuning->huge_pages_asked_by = "MIMALLOC_ALLOW_LARGE_OS_PAGES";
    else if (has(&ASKS_FOR_THP, version) && is_on(settings, "MIMALLOC_ALLOW_THP", true))
        tuning->huge_pages_asked_by = "mimalloc's default";
}

static bool has_large_pages(const struct cure_facts *facts)
{
    return is_on(facts->settings, "MIMALLOC_LARGE_OS_PAGES", false);
}

static bool allows_large_pages(const struct cure_facts *facts)
{
    return has(&PURGES, facts->version) &&
           is_on(facts->settings, "MIMALLOC_ALLOW_LARGE_OS_PAGES", false);
}

static bool asks_for_thp(const struct cure_facts *facts)
{
    return has(&ASKS_FOR_THP, facts->version) && is_on(facts->settings, "MIMALLOC_ALLOW_THP", true);
}

static bool purges(const struct cure_facts *facts)
{
    return has(&PURGES, facts->version);
}

static bool resets(const struct cure_facts *facts)
{
    return !purges(facts);
}

// No delay applies to a block that mimalloc maps by itself.
static bool advises(const struct cure_facts *facts)
{
    return !facts->unmaps;
}

static bool resets_soon(const struct cure_facts *facts)
{
    return advises(facts) && resets(facts);
}

// From version 3, a second or more is the default.
static bool purges_soon(const struct cure_facts *facts)
{
    const char *delay = g_environ_getenv(facts->settings, "MIMALLOC_PURGE_DELAY");
    return advises(facts) && purges(facts) &&
           (delay ? g_ascii_strtoull(delay, NULL, 10) < 1000 : facts->version < VERSION(3, 0));
}

// Pages that it gives back lazily stay in RSS.
static bool decommits(const struct cure_facts *facts)
{
    return resets(facts) || is_on(facts->settings, "MIMALLOC_PURGE_DECOMMITS", true);
}

#define NOT_HUGE(variable, condition)                 \
    .setting = variable "=0", .applies = (condition), \
    .note = "mimalloc then no longer asks for huge pages."
#define NOT_LAZY(variables, condition)                                                           \
    .setting = (variables), .applies = (condition), .reach = REACH_SOME,                         \
    .note = "mimalloc then uses MADV_DONTNEED, which lowers RSS. A thread that goes idle still " \
            "keeps its pages, unless it calls mi_collect(true) first."
#define DELAY(variable, condition)                       \
    .setting = variable "=1000", .applies = (condition), \
    .note = "Freed pages then wait a second for reuse, and go back together."

static const struct cure_row cures[] = {
    {AIL_SURPLUS,
     TO_PURGING_JEMALLOC("In place of mimalloc: any thread's free makes a block usable again.")},
    {AIL_PAST_PEAK, TO_PURGING_JEMALLOC("In place of mimalloc, which gives pages back only while "
                                        "their thread is busy.")},
    {AIL_PAST_PEAK, CURE_ACTION, .setting = "call mi_collect(true)", .risk = RISK_FILLS_AGAIN,
     .reach = REACH_SOME_PAGES, .applies = decommits,
     .note = "In each thread, after it has freed much. It may leave a segment of 32 MiB a thread."},
    {AIL_HUGE_PAGES, NOT_HUGE("MIMALLOC_LARGE_OS_PAGES", has_large_pages)},
    {AIL_HUGE_PAGES, NOT_HUGE("MIMALLOC_ALLOW_LARGE_OS_PAGES", allows_large_pages)},
    {AIL_HUGE_PAGES, NOT_HUGE("MIMALLOC_ALLOW_THP", asks_for_thp)},
    {AIL_LAZY_FREE, NOT_LAZY("MIMALLOC_PAGE_RESET=0 MIMALLOC_ALLOW_DECOMMIT=1", resets)},
    {AIL_LAZY_FREE, NOT_LAZY("MIMALLOC_PURGE_DECOMMITS=1", purges)},

    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_RESET_DELAY", resets_soon), .before = VERSION(2, 0)},
    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_DECOMMIT_DELAY", resets_soon), .since = VERSION(2, 0)},
    {AIL_EAGER_RELEASE, DELAY("MIMALLOC_PURGE_DELAY", purges_soon)},
    {0},
};

const struct allocator mimalloc_allocator = {
    .id = WIRE_MIMALLOC,
    .newest_known = VERSION(3, 6),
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
