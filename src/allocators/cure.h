// Cures as data: each allocator's file has a table of them, and the advice is made from its rows.
#pragma once

#include "allocators/tuning.h"
#include "words/figure.h"

#include <glib.h>

struct allocator;

// What a rule has found. A cure addresses one or more of these.
enum ailment {
    AIL_STRANDED = 1 << 0,  // free in one arena while another grows
    AIL_SURPLUS = 1 << 1,   // free, beyond the most that was ever in use, for another reason
    AIL_PAST_PEAK = 1 << 2, // free since a peak
    AIL_MOVED_THRESHOLD = 1 << 3,
    AIL_MIXED_SIZES = 1 << 4, // survivors of one size pin what was freed of another
    AIL_THREAD_CACHES = 1 << 5,
    AIL_HUGE_PAGES = 1 << 6,
    AIL_LAZY_FREE = 1 << 7,
    AIL_EAGER_RELEASE = 1 << 8, // pages are given back too soon, or too often
    AIL_RELEASE_STALL = 1 << 9,
    AIL_ALLOCATION_STALL = 1 << 10,    // an allocation gives back what was freed earlier
    AIL_CACHED_TOP = 1 << 11,          // freed blocks in a thread's cache hold up the top of a heap
    AIL_TINY_CACHED_TOP = 1 << 12,     // and some would go to a fast bin without it
    AIL_ALIGNED_HOLES = 1 << 13,       // an aligned block does not fit where one was freed
    AIL_LARGE_ALIGNED_HOLES = 1 << 14, // and is large enough to be mapped
    AIL_KEPT_MAPPINGS = 1 << 15,       // small blocks each have a mapping of their own
    AIL_FREE_PAGES = AIL_SURPLUS | AIL_PAST_PEAK,
};

enum cure_kind {
    CURE_ENVIRONMENT, // NAME=value, which takes a restart
    CURE_ACTION,      // anything else to do: a call, a command, a change to the program
    CURE_AVOID,       // something that looks like a cure and is none
};

// What it can cost, least first: X(id, name)
#define CURE_RISK_TABLE(X)                                                                   \
    X(NONE, "none")                                                                          \
    X(SLOWER, "slower") /* more faults, calls or locking, in proportion to the work */       \
    X(OTHER_ALLOCATOR, "other-allocator")                                                    \
    X(FILLS_AGAIN, "fills-again") /* it has to be repeated, and lowers no peak */            \
    X(SERIALISES, "serialises")   /* all threads wait for one lock: ruinous on many cores */ \
    X(PROGRAM_CHANGE, "program-change")

enum cure_risk {
#define X(id, name) RISK_##id,
    CURE_RISK_TABLE(X)
#undef X
};

// What it gets back.
enum cure_reach {
    REACH_ALL,  // of what the rule has put at stake
    REACH_SOME, // of that, so it is a bound
    REACH_TOPS, // as much of it as lies at the tops of the arenas
    REACH_NOTHING,
    // From here on it is memory of a kind, whichever rule that comes under. A switch of allocator
    // reaches the free pages without saying so.
    REACH_FREE_PAGES,
    REACH_SOME_PAGES,   // of those, so it is a bound
    REACH_TRIMMED,      // the free pages, but not the tops of the threads' arenas
    REACH_LARGE_BLOCKS, // what blocks that could have been mapped have left in the heap
    REACH_OTHER_ARENAS, // what the arenas hold beyond the peak of the whole
};

#define RELEASE(major, minor, patch) (((major) * 1000u + (minor)) * 1000u + (patch))
#define VERSION(major, minor) RELEASE(major, minor, 0)
#define VERSION_UNKNOWN G_MAXUINT // so it is treated as the newest

// What a cure's conditions may ask about a process. A rule fills it in from the model.
struct cure_facts {
    const char *name; // of the allocator
    unsigned version;
    GStrv settings; // the environment
    struct tuning tuning;
    unsigned threads;
    uint64_t peak_rss_bytes;
    pid_t trimmable_pid; // its own, if `malltrace trim` can be run on it now; else 0

    bool is_mostly_at_tops; // of what is at stake
    bool is_mostly_tiny;    // in blocks that fit glibc's fast bins
    bool arenas_hold_large_blocks;
    bool heap_gets_huge_pages, system_gives_huge_pages;

    // Of the calls that give pages back.
    bool is_storm, unmaps;
    uint64_t release_bytes; // their mean
};

static inline bool cure_asks_for_huge_pages(const struct cure_facts *facts)
{
    return facts->tuning.huge_pages_asked_by != NULL;
}

static inline bool cure_can_trim(const struct cure_facts *facts)
{
    return facts->trimmable_pid != 0;
}

static inline bool cure_cannot_trim(const struct cure_facts *facts)
{
    return !cure_can_trim(facts);
}

// In `setting` and `note`, {allocator}, {threads} and {pid} stand for those facts. {room} is a
// power of two that holds the peak of RSS, in words, and {room_bytes} is the same in digits.
struct cure_row {
    unsigned addresses; // of enum ailment
    enum cure_kind kind;
    const struct allocator *switches_to; // which is then preloaded, and `setting` is for it
    const char *setting;
    const char *note; // what it does and what it costs; NULL ends a table
    enum cure_risk risk;
    enum cure_reach reach;

    unsigned since, before; // the versions that it holds for; 0 leaves that end open
    bool (*applies)(const struct cure_facts *facts); // NULL: always
    bool is_at_once;   // one command, with no restart, so it comes first if it saves enough
    bool is_next_step; // only if the process already runs with the row before
};

// A row, put in words for one process.
struct cure {
    enum cure_kind kind;
    char *setting;              // short: "MALLOC_ARENA_MAX=1", "call malloc_trim(0)"
    struct figure bytes;        // of RSS that it addresses; not observed if it saves time instead
    char *note;                 // what it does and what it costs, in a sentence or two
    const struct cure_row *row; // NULL for a change to the program, which a rule words itself
    struct figure saves_now, saves_at_peak; // the report works these out, over all findings
};

// An empty array of struct cure, which owns them.
GArray *cures_new(void);

enum cure_risk cure_risk(const struct cure *cure);
const char *cure_risk_name(enum cure_risk risk);

// Its risk in a few words, for where its note has no room; NULL if the setting says it all.
const char *cure_cost_in_words(const struct cure *cure);

// False if the row does not hold for this process, or is in force already.
bool cure_from_row(const struct cure_row *row, const struct cure_facts *facts, struct cure *cure);

// Adds the allocator's cures for an ailment, without their bytes.
void cures_add_for(GArray *cures, const struct allocator *allocator, enum ailment ailment,
                   const struct cure_facts *facts);
