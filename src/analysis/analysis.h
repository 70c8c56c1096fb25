// Every number that a report shows, worked out from one model, which must outlive it. Nothing here
// prints.
#pragma once

#include "analysis/arenas.h"
#include "analysis/built_in.h"
#include "analysis/growth.h"
#include "analysis/headroom.h"
#include "analysis/holders.h"
#include "analysis/kernel.h"
#include "analysis/lifetimes.h"
#include "analysis/sites.h"
#include "analysis/totals.h"

struct analysis {
    const struct model *model;
    struct window window;

    struct totals totals;
    struct size_class size_classes[WIRE_SIZE_CLASSES]; // empty ones too
    struct lifetimes lifetimes;
    struct timeline timeline;

    // One for each survey in the window, in time order. The first `working_ledgers` come before the
    // teardown, and `peak` and `end` are among those if there are any. `last` may be in the
    // teardown. All three are NULL if there is no ledger at all.
    MODEL_TABLE(struct ledger) ledgers;
    size_t working_ledgers;
    const struct ledger *peak, *end, *last;
    struct model_survey *bare_surveys; // made from ticks, where the trace has no survey
    struct causes *causes;             // one for each working ledger, or NULL if there is none

    struct growth growth[GROWTH_KINDS];
    struct built_in *built_in; // one for each of the model's sites
    struct sites sites;
    struct holders holders;
    struct headroom headroom;
    struct arenas arenas;                       // at `peak`
    MODEL_TABLE(const struct model_mark) marks; // inside the window
    GArray *blind_spots; // struct blind_spot: the model's, and those of this window
    struct kernel_analysis kernel;
};

struct analysis *analysis_new(const struct model *model, const struct window *window);
void analysis_free(struct analysis *analysis);

// NULL if it has none of that name.
const struct blind_spot *analysis_blind_spot(const struct analysis *analysis, const char *name);

// Whether the process was killed, and the window reaches to that.
static inline bool analysis_is_post_mortem(const struct analysis *analysis)
{
    return model_was_killed(analysis->model) &&
           analysis->window.to_ns >= analysis->model->duration_ns;
}

// Whether the process runs, and the window reaches to now.
static inline bool analysis_is_of_the_present(const struct analysis *analysis)
{
    return analysis->model->state == TRACE_RUNNING &&
           analysis->window.to_ns >= analysis->model->duration_ns;
}
