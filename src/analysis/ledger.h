// The ledger: one survey's RSS, split into rows that add up.
#pragma once

#include "model/model.h"
#include "words/figure.h"

// X(id, name, what people are told)
#define LEDGER_ROW_TABLE(X)                                               \
    X(LIVE, live, "in use, in blocks from malloc")                        \
    X(ROUNDING, rounding, "rounding up to size classes, block headers")   \
    X(RETAINED, retained, "freed, in whole pages not given back")         \
    X(FRAGMENTED, fragmented, "freed, in pages shared with live blocks")  \
    X(LAZY_FREE, lazy_free, "given back lazily, still counted in RSS")    \
    X(PROGRAM_MAPPINGS, program_mappings, "mapped by the program itself") \
    X(STATIC_DATA, static_data, "static data")                            \
    X(STACKS, stacks, "thread stacks")                                    \
    X(FILES, files, "code and mapped files")                              \
    X(UNEXPLAINED, unexplained, "unexplained")

enum ledger_row {
#define X(id, name, text) LEDGER_##id,
    LEDGER_ROW_TABLE(X)
#undef X
        LEDGER_ROWS
};

const char *ledger_row_name(enum ledger_row row);
const char *ledger_row_text(enum ledger_row row);

// A verdict gives the sums of the first two. A pool that the program maps itself is as much in use
// as its blocks are.
enum ledger_group { LEDGER_IN_USE, LEDGER_HELD, LEDGER_REST };

enum ledger_group ledger_group_of(enum ledger_row row);

// Every row is a whole number and at least 0, and the observed rows sum to rss_bytes exactly. What
// belongs in a row that was not observed is in `unexplained`.
struct ledger {
    const struct model_survey *survey; // in the trace
    uint64_t time_ns;
    uint64_t rss_bytes;
    struct figure rows[LEDGER_ROWS];

    struct figure heap_bytes;      // resident in the allocator's ranges: the first five rows
    struct figure used_bytes;      // live + rounding
    struct figure in_use_bytes;    // those and the program's mappings
    struct figure held_bytes;      // retained + fragmented, which is known better than either
    struct figure untouched_bytes; // allocated, but not resident, so in no row

    // These overlap the rows.
    struct figure arena_top_bytes;    // of retained: at the tops of glibc's heaps
    struct figure thread_cache_bytes; // of held
    struct figure huge_page_bytes;
    struct figure blank_bytes; // resident, and all zeros; probed only where there are huge pages
    struct figure swap_bytes;  // not in RSS

    double site_fullness; // for site_bytes_at()
};

// False if the survey has no RSS to explain. `rounding_share` is the part of all usable bytes that
// was not asked for.
bool ledger_from_survey(const struct model *model, const struct model_survey *survey,
                        double rounding_share, struct ledger *ledger);
