// jemalloc. It gives free pages back after a delay, which only runs while their arena is in use.
#include "allocators/settings.h"
#include "wire/size_class.h"

enum { DEFAULT_DECAY_MS = 10000, PAGE_BYTES = 4096, LARGEST_SLAB_BLOCK_BYTES = 14336 };
#define OVERSIZE_BYTES (8 << 20)

static void read_tuning(GStrv settings, unsigned version, struct tuning *tuning)
{
    (void)version;
    g_autofree char *thp = settings_option(settings, &jemalloc_allocator.options, "thp");
    if (g_strcmp0(thp, "always") == 0)
        tuning->huge_pages_asked_by = "thp:always in MALLOC_CONF";
}

// Its classes are the trace's own, with one more at 8 bytes. A large block has pages to itself, and
// those beyond the request are never touched.
static double block_bytes(double request)
{
    if (request > LARGEST_SLAB_BLOCK_BYTES)
        return (ceil(request / PAGE_BYTES) + 1) * PAGE_BYTES;
    if (request <= 8)
        return 8;
    return (double)wire_size_class_max_bytes(wire_size_class((uint64_t)ceil(request)));
}

static uint64_t decay_ms(const struct cure_facts *facts)
{
    g_autofree char *decay =
        settings_option(facts->settings, &jemalloc_allocator.options, "dirty_decay_ms");
    return decay ? g_ascii_strtoull(decay, NULL, 0) : DEFAULT_DECAY_MS;
}

static bool waits(const struct cure_facts *facts)
{
    return decay_ms(facts) > 0;
}

// From 5.2, oversize free ranges are purged at once, whatever the decay time.
static bool only_decay_purges(const struct cure_facts *facts)
{
    return facts->version < VERSION(5, 2) ||
           (decay_ms(facts) < DEFAULT_DECAY_MS && facts->release_bytes < OVERSIZE_BYTES);
}

static bool purges_oversize(const struct cure_facts *facts)
{
    return !only_decay_purges(facts);
}

static bool gets_huge_pages(const struct cure_facts *facts)
{
    return facts->heap_gets_huge_pages &&
           (facts->tuning.huge_pages_asked_by || facts->system_gives_huge_pages);
}

#define NO_CACHES                                               \
    .setting = "MALLOC_CONF=tcache:false", .risk = RISK_SLOWER, \
    .note = "Turns the caches off, so every call takes a lock."

static const struct cure_row cures[] = {
    {AIL_FREE_PAGES, .setting = "MALLOC_CONF=background_thread:true,dirty_decay_ms:1000",
     .applies = waits, .reach = REACH_FREE_PAGES,
     .note = "jemalloc gives free pages back only after a delay, 10 s by default, and an arena "
             "whose threads are idle never does. A background thread does it for them."},
    {AIL_FREE_PAGES, .setting = "MALLOC_CONF=dirty_decay_ms:0", .risk = RISK_SLOWER,
     .is_next_step = true, .reach = REACH_FREE_PAGES,
     .note = "Gives each free page back at once, at the price of more page faults."},
    {AIL_FREE_PAGES | AIL_LAZY_FREE, TRIM_NOW},

    // Before 5.3, lg_tcache_max cannot go below 16 KiB.
    {AIL_THREAD_CACHES, NO_CACHES, .before = VERSION(5, 3)},
    {AIL_THREAD_CACHES, .setting = "MALLOC_CONF=tcache_max:1024", .since = VERSION(5, 3),
     .note = "Caches only blocks up to 1 KiB, which keeps most of the speed."},
    {AIL_THREAD_CACHES, NO_CACHES, .since = VERSION(5, 3), .is_next_step = true},

    {AIL_HUGE_PAGES, .setting = "MALLOC_CONF=thp:never", .applies = gets_huge_pages,
     .note = "jemalloc then keeps huge pages out of its heap."},
    {AIL_LAZY_FREE, .setting = "MALLOC_CONF=muzzy_decay_ms:0",
     .note = "jemalloc then uses MADV_DONTNEED, which lowers RSS at once. Reusing such a page "
             "costs a fault."},

    {AIL_EAGER_RELEASE, .setting = "MALLOC_CONF=lg_dirty_mult:-1", .before = VERSION(5, 0),
     .note = "jemalloc then never purges, so RSS stays at its peak."},
    {AIL_EAGER_RELEASE, .setting = "MALLOC_CONF=dirty_decay_ms:10000", .since = VERSION(5, 0),
     .applies = only_decay_purges, .note = "Freed pages then wait up to 10 s for reuse."},
    // In 5.3 the first arena ignores oversize_threshold, and stops only if one decay is off.
    {AIL_EAGER_RELEASE,
     .setting = "MALLOC_CONF=dirty_decay_ms:10000,muzzy_decay_ms:-1,oversize_threshold:0",
     .applies = purges_oversize,
     .note = "Large blocks too then wait up to 10 s for reuse. They go back by MADV_FREE, so they "
             "count in RSS until the kernel needs them."},
    {AIL_RELEASE_STALL | AIL_ALLOCATION_STALL, .setting = "MALLOC_CONF=background_thread:true",
     .since = VERSION(5, 0), .before = VERSION_UNKNOWN,
     .note = "Pages that have waited their time then go back from jemalloc's threads."},
    {0},
};

#define ALL_ARENAS "4096" // since 5.0

static bool read_statistic(struct remote *remote, const char *name, uint64_t *value)
{
    uint64_t answer = REMOTE_WORD(remote, 0);
    if (REMOTE_CALL(remote, "mallctl", REMOTE_TEXT(remote, name), answer,
                    REMOTE_WORD(remote, sizeof *value)) != 0)
        return false;
    *value = remote->word_at(remote, answer);
    return true;
}

// Its statistics are those of the last epoch. Muzzy pages have had MADV_FREE, and count in RSS.
static bool count_free_bytes(struct remote *remote, uint64_t *bytes)
{
    uint64_t page_bytes, dirty, muzzy;
    if (REMOTE_CALL(remote, "mallctl", REMOTE_TEXT(remote, "epoch"), 0, 0, REMOTE_WORD(remote, 1),
                    sizeof(uint64_t)) != 0 ||
        !read_statistic(remote, "arenas.page", &page_bytes) ||
        !read_statistic(remote, "stats.arenas." ALL_ARENAS ".pdirty", &dirty) ||
        !read_statistic(remote, "stats.arenas." ALL_ARENAS ".pmuzzy", &muzzy))
        return false;
    *bytes = (dirty + muzzy) * page_bytes;
    return true;
}

static bool release(struct remote *remote)
{
    return REMOTE_CALL(remote, "mallctl", REMOTE_TEXT(remote, "arena." ALL_ARENAS ".purge")) == 0;
}

const struct allocator jemalloc_allocator = {
    .id = WIRE_JEMALLOC,
    .newest_known = VERSION(5, 3),
    .variable_prefixes = {"MALLOC_CONF=", "JE_MALLOC_CONF="},
    .options = {"MALLOC_CONF", ",", ':'},
    .read_tuning = read_tuning,
    .marks = {"jemalloc", .text = "<jemalloc>: ",
              .functions = "^(je_|_rjem_)|(^|_)(pages_map|extent_alloc_mmap|mallocx)$",
              .statistics = "malloc_stats_print()"},
    .own_call = "mallocx",
    .thread_name = "jemalloc_bg_thd",
    .why_holds = "jemalloc keeps free pages in the arena that they came from until they decay, and "
                 "threads on other arenas cannot use them.",
    .block_bytes = block_bytes,
    .rounds_better = {TO_PURGING_JEMALLOC(
        "Its blocks have no header, and its classes fit these sizes better.")},
    .trimmer = {release, .count_free_bytes = count_free_bytes, .built_in_prefix = "je_",
                .may_start_threads = true},
    .worth_replaying = {"MALLOC_CONF=dirty_decay_ms:0"},
    .cures = cures,
};
