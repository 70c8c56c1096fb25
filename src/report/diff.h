// What changed between two reports. It points into both, which must outlive it.
#pragma once

#include "report/report.h"

struct change {
    const char *name;  // for scripts, or a caller's label
    const char *label; // for people
    enum measure_unit unit;
    struct figure before, after;
};

struct finding_change {
    const char *id;
    const struct finding *before, *after; // either may be NULL
    bool is_unconfirmed; // it was a warning about memory, and RSS has not fallen by much of its
                         // stake
};

struct diff {
    const struct report *before, *after;
    bool is_one_run; // two looks at one process, so its callers are as of each look, not each peak
    bool
        is_of_ends; // one is untraced, and has only its present, so RSS and the ledger are the last
    bool leads_with_ends; // for that reason, or since RSS changed more at the end than at the peak
    char *verdict;
    GArray *figures; // of struct change
    GArray *ledger;  // the same, for the rows at each one's peak
    GArray *ledger_at_end;
    GArray *callers;  // the same, for bytes allocated at each one's peak; the largest change first
    GArray *findings; // of struct finding_change
    GPtrArray *settings; // of char *: the backend and variables that differ, as "-OLD" and "+NEW"
};

struct diff *diff_new(const struct report *before, const struct report *after);
void diff_free(struct diff *diff);

// One of `figures`, which must be there.
const struct change *diff_figure(const struct diff *diff, const char *name);

static inline struct figure change_difference(const struct change *change)
{
    return figure_difference(change->after, change->before);
}

// Whether the difference is larger than its error.
static inline bool change_is_real(const struct change *change)
{
    struct figure difference = change_difference(change);
    return fabs(difference.value) > difference.error;
}
