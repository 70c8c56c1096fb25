// glibc's malloc. It trims only the top of a heap, only above the trim threshold, and never past a
// block that is live or waits in a cache. malloc_trim does the rest, but not the tops of the
// threads' arenas.
#include "allocators/settings.h"

#include "wire/glibc_layout.h"

#include <string.h>

// The older variables end in an underscore, except for the two about arenas.
static char *tunable_for(const char *variable)
{
    const char *rest = variable + strlen("MALLOC_");
    g_autofree char *lower =
        g_ascii_strdown(rest, (gssize)strlen(rest) - g_str_has_suffix(rest, "_"));
    return g_strconcat("glibc.malloc.", lower, NULL);
}

// NAN if neither the variable nor its tunable is set.
static double parameter(GStrv settings, const char *variable)
{
    g_autofree char *tunable = tunable_for(variable);
    g_autofree char *option = settings_option(settings, &glibc_allocator.options, tunable);
    const char *value = option ? option : g_environ_getenv(settings, variable);
    return value ? (double)g_ascii_strtoull(value, NULL, 0) : NAN;
}

#define WITHOUT_FAST_BINS VERSION(2, 43)

static double default_cached_blocks(unsigned version)
{
    return version >= VERSION(2, 43) && version != VERSION_UNKNOWN ? 16 : 7;
}

static const char *who_asks_for_huge_pages(GStrv settings, unsigned version)
{
    double tunable = parameter(settings, "MALLOC_HUGETLB_");
#ifdef __aarch64__
    if (isnan(tunable) && version >= VERSION(2, 43))
        return "glibc's default on aarch64";
#endif
    return tunable > 0 && version >= VERSION(2, 35) ? "the tunable glibc.malloc.hugetlb" : NULL;
}

static void read_tuning(GStrv settings, unsigned version, struct tuning *tuning)
{
    double trim = parameter(settings, "MALLOC_TRIM_THRESHOLD_");
    double cached = parameter(settings, "MALLOC_TCACHE_COUNT_");
    *tuning = (struct tuning){
        .first_threshold_bytes = GLIBC_FIRST_MMAP_THRESHOLD,
        .thresholds_move = isnan(trim) && isnan(parameter(settings, "MALLOC_MMAP_THRESHOLD_")) &&
                           isnan(parameter(settings, "MALLOC_TOP_PAD_")) &&
                           isnan(parameter(settings, "MALLOC_MMAP_MAX_")),
        .has_trim_threshold = !isnan(trim),
        .trim_threshold_bytes = trim,
        .cached_blocks = isnan(cached) ? default_cached_blocks(version) : cached,
        .huge_pages_asked_by = who_asks_for_huge_pages(settings, version),
    };
}

// A chunk is the request and an 8-byte header, in steps of 16. Large ones are mapped, by pages.
static double block_bytes(double request)
{
    double step = request >= GLIBC_FIRST_MMAP_THRESHOLD ? 4096 : 16;
    return fmax(ceil((request + 8) / step) * step, 32);
}

static bool was_told_to_keep_tops(const struct cure_facts *facts)
{
    return facts->is_mostly_at_tops && facts->tuning.has_trim_threshold;
}

// Large blocks that share one heap leave holes which no other fits.
static bool strands_small_blocks(const struct cure_facts *facts)
{
    return !facts->arenas_hold_large_blocks;
}

static bool fills_fast_bins(const struct cure_facts *facts)
{
    return facts->is_mostly_tiny;
}

static bool unmaps_huge_blocks(const struct cure_facts *facts)
{
    return facts->unmaps && facts->release_bytes >= GLIBC_LAST_MMAP_THRESHOLD;
}

static bool threshold_can_cover(const struct cure_facts *facts)
{
    return !unmaps_huge_blocks(facts);
}

// Setting either threshold freezes the other at 128 KiB, so this sets both.
#define KEEP_IN_HEAP(tunable)                                                                      \
    .setting = "GLIBC_TUNABLES=glibc.malloc." tunable ":glibc.malloc.trim_threshold={room_bytes}", \
    .note = "Large blocks then come from the heap, and each arena keeps up to {room} free at its " \
            "top. A mallopt call in the program overrides this."

enum { IN_HEAPS = AIL_STRANDED | AIL_FREE_PAGES | AIL_MOVED_THRESHOLD };

static const struct cure_row cures[] = {
    {AIL_FREE_PAGES, .setting = "MALLOC_TRIM_THRESHOLD_=131072", .reach = REACH_TOPS,
     .applies = was_told_to_keep_tops,
     .note = "The threshold that is set lets glibc keep all this at the top of its heaps."},
    {AIL_FREE_PAGES, .setting = "GLIBC_TUNABLES=glibc.malloc.mxfast=0", .reach = REACH_SOME,
     .applies = fills_fast_bins, .since = VERSION(2, 30), .before = WITHOUT_FAST_BINS,
     .note = "Freed blocks of up to 120 bytes wait in fast bins, where glibc neither joins nor "
             "trims them. This turns those off. It helps unless a live block sits above them."},

    // The same free pages come under one rule or another as the load goes, so all get these three.
    {IN_HEAPS, .setting = "MALLOC_MMAP_THRESHOLD_=131072", .risk = RISK_SLOWER,
     .reach = REACH_LARGE_BLOCKS,
     .note = "Setting it stops both thresholds from moving. Each block of 128 KiB or more then "
             "costs two system calls and fresh page faults."},
    {IN_HEAPS, TO_PURGING_JEMALLOC("Needs no change to the program, and no shared lock.")},
    {IN_HEAPS | AIL_CACHED_TOP | AIL_TINY_CACHED_TOP, TRIM_NOW},
    {IN_HEAPS, CURE_ACTION, .setting = "call malloc_trim(0)", .risk = RISK_FILLS_AGAIN,
     .applies = cure_cannot_trim, .reach = REACH_TRIMMED,
     .note = "It needs no restart, and locks each arena in turn while it works. The heap fills up "
             "again, so call it after the program has freed much, or on a timer."},

    {AIL_STRANDED, .setting = "MALLOC_ARENA_MAX=1", .risk = RISK_SERIALISES,
     .reach = REACH_OTHER_ARENAS, .applies = strands_small_blocks,
     .note = "All {threads} threads then share one lock, which on many cores can cost most of the "
             "throughput. One heap also shrinks less once the load is over. Each further arena "
             "(2, 4) trades some of the saving for less waiting."},
    {AIL_STRANDED, CURE_AVOID, .switches_to = &mimalloc_allocator, .reach = REACH_NOTHING,
     .note = "mimalloc keeps a heap for each thread, and can strand more than glibc does."},

    {AIL_CACHED_TOP, .setting = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0", .risk = RISK_SLOWER,
     .note = "Turns the threads' caches off, so freed blocks join the top, and more calls take an "
             "arena's lock."},
    {AIL_TINY_CACHED_TOP,
     .setting = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
     .risk = RISK_SLOWER,
     .note = "Turns the threads' caches and the fast bins off, so freed blocks join the top, and "
             "more calls take an arena's lock."},

    {AIL_LARGE_ALIGNED_HOLES, .setting = "MALLOC_MMAP_THRESHOLD_=131072", .risk = RISK_SLOWER,
     .note = "Each of these blocks then gets a mapping of its own, which leaves no hole, and costs "
             "two system calls and fresh page faults."},
    {AIL_ALIGNED_HOLES | AIL_LARGE_ALIGNED_HOLES,
     TO_PURGING_JEMALLOC("It keeps small blocks apart, so an aligned block fits its hole.")},

    {AIL_KEPT_MAPPINGS, .setting = "MALLOC_MMAP_THRESHOLD_=33554432",
     .note = "The blocks then start in the heap, where realloc frees all of the rest. Any value "
             "above the size that they start with will do."},

    {AIL_MIXED_SIZES, TO_PURGING_JEMALLOC("The survivors differ in size from what was freed, and "
                                          "jemalloc keeps each size in its own pages.")},
    {AIL_THREAD_CACHES, .setting = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0",
     .risk = RISK_SLOWER,
     .note = "Turns the caches off, so more calls take an arena's lock. A count of 1 or 2 keeps "
             "some of the speed."},
    {AIL_HUGE_PAGES, NO_LONGER_ASKING("GLIBC_TUNABLES=glibc.malloc.hugetlb=0")},
    {AIL_EAGER_RELEASE, KEEP_IN_HEAP("mmap_max=0"), .applies = unmaps_huge_blocks},
    {AIL_EAGER_RELEASE, KEEP_IN_HEAP("mmap_threshold=33554432"), .applies = threshold_can_cover},
    {0},
};

static bool release(struct remote *remote)
{
    return REMOTE_CALL(remote, "malloc_trim", 0) != REMOTE_FAILED;
}

const struct allocator glibc_allocator = {
    .id = WIRE_GLIBC,
    .newest_known = VERSION(2, GLIBC_NEWEST_KNOWN),
    .file_prefixes = {"libc.so.6", "libc-2."},
    .is_libc = true,
    .has_arenas = true,
    .variable_prefixes = {"MALLOC_", "GLIBC_TUNABLES="},
    .options = {"GLIBC_TUNABLES", ":", '='},
    .option_for_variable = tunable_for,
    .read_tuning = read_tuning,
    .marks = {"glibc", .statistics = "malloc_info()"},
    .why_holds = "glibc gives back only the top of a heap, and puts large blocks in new mappings "
                 "when no free stretch is long enough.",
    .block_bytes = block_bytes,
    .rounds_better = {.kind = CURE_ACTION,
                      .setting = "run on glibc's malloc",
                      .note = "It rounds to 16 bytes. Take {allocator} out of LD_PRELOAD or the "
                              "link line, and watch for memory stranded in arenas."},
    .trimmer = {release},
    .worth_replaying = {"MALLOC_ARENA_MAX=1", "MALLOC_ARENA_MAX=2", "MALLOC_MMAP_THRESHOLD_=131072",
                        "MALLOC_TRIM_THRESHOLD_=131072"},
    .cures = cures,
};
