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

// What it can cost, least first.
enum cure_risk {
    RISK_NONE,
    RISK_SLOWER,    // more faults, system calls or locking, in proportion to the work
    RISK_SERIALISES // all threads wait for one lock, which is worse the more cores there are
};

// How much of an ailment's bytes it gets back.
enum cure_reach {
    REACH_ALL,
    REACH_SOME,       // they are only a bound
    REACH_TOPS,       // what lies at the tops of the arenas
    REACH_BELOW_TOPS, // every whole free page but those
    REACH_NOTHING,
};

#define VERSION(major, minor) ((major)*1000u + (minor))
#define VERSION_UNKNOWN G_MAXUINT // so it is treated as the newest

// What a cure's conditions may ask about a process. A rule fills it in from the model.
struct cure_facts {
    const char *name; // of the allocator
    unsigned version;
    GStrv settings; // the environment
    struct tuning tuning;
    unsigned threads;
    uint64_t peak_rss_bytes;

    bool is_mostly_at_tops; // of what is at stake
    bool is_mostly_tiny;    // in blocks that fit glibc's fast bins
    bool heap_gets_huge_pages, system_gives_huge_pages;

    // Of the calls that give pages back.
    bool is_storm, unmaps;
    uint64_t release_bytes; // their mean
};

static inline bool cure_asks_for_huge_pages(const struct cure_facts *facts)
{
    return facts->tuning.huge_pages_asked_by != NULL;
}

// In `setting` and `note`, {allocator} and {threads} stand for those facts. {room} is a power of
// two that holds the peak of RSS, in words, and {room_bytes} is the same in digits.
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
    bool is_next_step; // only if the process already runs with the row before
};

// A row, put in words for one process.
struct cure {
    enum cure_kind kind;
    char *setting;              // short: "MALLOC_ARENA_MAX=1", "call malloc_trim(0)"
    struct figure bytes;        // of RSS that it addresses; not observed if it saves time instead
    char *note;                 // what it does and what it costs, in a sentence or two
    const struct cure_row *row; // NULL for a change to the program, which a rule words itself
};

void cure_clear(struct cure *cure);

// False if the row does not hold for this process, or is in force already.
bool cure_from_row(const struct cure_row *row, const struct cure_facts *facts, struct cure *cure);

// The allocator's cures for an ailment, best first, without their bytes. The caller frees the array
// and owns its elements.
GArray *cures_for(const struct allocator *allocator, enum ailment ailment,
                  const struct cure_facts *facts);
