// gperftools' tcmalloc. All threads share one page heap, which gives free spans back slowly.
#include "allocators/allocator.h"

#include <string.h>

static bool is_aggressive_by_default(const struct cure_facts *facts)
{
    return facts->version >= VERSION(2, 4) && facts->version < VERSION(2, 6);
}

// A flag is on if it is empty or starts with one of these. A storm shows that the program set it.
static bool is_aggressive(const struct cure_facts *facts)
{
    const char *flag = g_environ_getenv(facts->settings, "TCMALLOC_AGGRESSIVE_DECOMMIT");
    return flag ? strchr("tTyY1", flag[0]) != NULL
                : is_aggressive_by_default(facts) || facts->is_storm;
}

static bool is_not_aggressive(const struct cure_facts *facts)
{
    return !is_aggressive(facts);
}

static bool is_aggressive_unasked(const struct cure_facts *facts)
{
    return is_aggressive_by_default(facts) &&
           !g_environ_getenv(facts->settings, "TCMALLOC_AGGRESSIVE_DECOMMIT");
}

static bool survives_upgrade(const struct cure_facts *facts)
{
    return !is_aggressive_unasked(facts);
}

static bool is_storm(const struct cure_facts *facts)
{
    return facts->is_storm;
}

#define NOT_AGGRESSIVE(more)                                               \
    .setting = "TCMALLOC_AGGRESSIVE_DECOMMIT=0", .applies = is_aggressive, \
    .note = "tcmalloc then keeps freed spans for reuse, and gives them back slowly." more

static const struct cure_row cures[] = {
    {AIL_FREE_PAGES, .setting = "TCMALLOC_AGGRESSIVE_DECOMMIT=1", .risk = RISK_SLOWER,
     .reach = REACH_FREE_PAGES,
     .note = "Gives free spans back at once, at the price of more page faults. Not for gperftools "
             "2.4 or 2.5, where its cost is quadratic."},
    {AIL_FREE_PAGES, TRIM_NOW},
    {AIL_FREE_PAGES, CURE_ACTION, .setting = "call MallocExtension_ReleaseFreeMemory()",
     .risk = RISK_FILLS_AGAIN, .reach = REACH_FREE_PAGES, .applies = cure_cannot_trim,
     .note = "After the program has freed much, or on a timer. It needs no restart."},
    {AIL_THREAD_CACHES, .setting = "TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES=8388608",
     .reach = REACH_SOME,
     .note = "Asks for 8 MiB in all. Each thread may still keep 512 KiB or more."},
    {AIL_LAZY_FREE, CURE_ACTION, .setting = "upgrade to gperftools 2.7 or later",
     .applies = survives_upgrade,
     .note = "It uses MADV_DONTNEED, unless it is built with TCMALLOC_USE_MADV_FREE."},
    {AIL_LAZY_FREE, CURE_ACTION,
     .setting = "upgrade to gperftools 2.7 or later, and set TCMALLOC_AGGRESSIVE_DECOMMIT=1",
     .applies = is_aggressive_unasked, .risk = RISK_SLOWER,
     .note = "It uses MADV_DONTNEED. The upgrade alone saves nothing, since it also turns that "
             "setting off."},

    {AIL_EAGER_RELEASE, NOT_AGGRESSIVE(""), .before = VERSION(2, 4)},
    {AIL_EAGER_RELEASE, NOT_AGGRESSIVE(" Versions 2.4 and 2.5 turn this setting on by default."),
     .since = VERSION(2, 4), .before = VERSION(2, 6)},
    {AIL_EAGER_RELEASE, NOT_AGGRESSIVE(""), .since = VERSION(2, 6)},
    {AIL_EAGER_RELEASE, .setting = "TCMALLOC_RELEASE_RATE=0", .applies = is_not_aggressive,
     .note = "tcmalloc then never gives pages back, so RSS stays at its peak."},
    {AIL_EAGER_RELEASE, CURE_ACTION, .setting = "upgrade to gperftools 2.6 or later",
     .before = VERSION(2, 6), .applies = is_storm,
     .note = "It no longer advises a freed span's neighbours again."},
    {AIL_ALLOCATION_STALL, .setting = "TCMALLOC_AGGRESSIVE_DECOMMIT=1", .risk = RISK_SLOWER,
     .since = VERSION(2, 6),
     .note = "Before its heap grows past each 128 MiB, tcmalloc may give back every free span at "
             "once, under the lock that all threads need. With this, each goes back as it is "
             "freed, at the price of more page faults."},
    {0},
};

static bool count_free_bytes(struct remote *remote, uint64_t *bytes)
{
    uint64_t answer = REMOTE_WORD(remote, 0);
    if (REMOTE_CALL(remote, "MallocExtension_GetNumericProperty",
                    REMOTE_TEXT(remote, "tcmalloc.pageheap_free_bytes"), answer) <= 0)
        return false;
    *bytes = remote->word_at(remote, answer);
    return true;
}

static bool release(struct remote *remote)
{
    return REMOTE_CALL(remote, "MallocExtension_ReleaseFreeMemory", 0) != REMOTE_FAILED;
}

const struct allocator tcmalloc_allocator = {
    .id = WIRE_TCMALLOC,
    .newest_known = VERSION(2, 18),
    .variable_prefixes = {"TCMALLOC_"},
    .marks = {"tcmalloc", .text = "tcmalloc: allocation failed",
              .functions = "^(TCMalloc_SystemAlloc|tcmalloc::)",
              .statistics = "MallocExtension::GetStats()"},
    .own_call = "tc_malloc",
    .why_holds = "tcmalloc gives free spans back slowly, and grows when none is long enough.",
    .trimmer = {release, .count_free_bytes = count_free_bytes},
    .worth_replaying = {"TCMALLOC_RELEASE_RATE=10"},
    .cures = cures,
};
