#include "analysis/look_split.h"

// A chunk does not say what was asked for. With its header it is 8 to 24 bytes more than that.
#define ROUNDING_BYTES 16.0
#define ROUNDING_ERROR_BYTES 8.0

// RSS was read before the walk, so a heap that has grown since is cut to fit.
static struct figure take(double *left, uint64_t bytes, double error)
{
    double taken = fmin(*left, (double)bytes);
    *left -= taken;
    return (struct figure){taken, error + (double)bytes - taken};
}

static void split_walked(const struct model *model, struct ledger *ledger)
{
    const struct model_walk *walk = &model->layout->walk;
    struct figure *rows = ledger->rows;
    double left = figure_or_zero(ledger->heap_bytes);
    double error = (double)(walk->unread_bytes + walk->doubtful_bytes);
    struct figure used = ledger->used_bytes = take(&left, walk->used_bytes, error);
    rows[LEDGER_FRAGMENTED] = take(&left, walk->fragmented_bytes, error);
    rows[LEDGER_RETAINED] = take(&left, walk->retained_bytes, error);
    rows[LEDGER_LAZY_FREE] = figure_exact(0);
    ledger->held_bytes =
        (struct figure){rows[LEDGER_FRAGMENTED].value + rows[LEDGER_RETAINED].value,
                        fmax(rows[LEDGER_FRAGMENTED].error, rows[LEDGER_RETAINED].error)};
    ledger->untouched_bytes = figure_exact((double)walk->untouched_bytes);

    if (model->backend.beside)
        rows[LEDGER_PROGRAM_MAPPINGS] = NOT_OBSERVED;

    double blocks = fmin((double)ledger->survey->tick.live_blocks, floor(used.value / 32));
    rows[LEDGER_ROUNDING] = (struct figure){ROUNDING_BYTES * blocks, ROUNDING_ERROR_BYTES * blocks};
    rows[LEDGER_LIVE] = figure_difference(used, rows[LEDGER_ROUNDING]);
}

void look_split(const struct model *model, struct ledger *ledger)
{
    struct figure counted = model->layout->counted_free_bytes, *rows = ledger->rows;
    double room = (double)ledger->survey->tick.rss_anon_bytes -
                  figure_or_zero(rows[LEDGER_STACKS]) - figure_or_zero(rows[LEDGER_STATIC_DATA]) -
                  figure_or_zero(rows[LEDGER_LAZY_FREE]);
    if (model_is_walked(model))
        split_walked(model, ledger);
    else if (figure_is_observed(counted))
        ledger->held_bytes = rows[LEDGER_RETAINED] =
            (struct figure){CLAMP(room, 0, counted.value), counted.error};
}
