#include "analysis/ledger.h"

#include "analysis/heap_split.h"
#include "analysis/look_split.h"
#include "analysis/owners.h"
#include "analysis/site_shares.h"
#include "analysis/thresholds.h"

const char *ledger_row_name(enum ledger_row row)
{
#define X(id, name, text) #name,
    static const char *const names[] = {LEDGER_ROW_TABLE(X)};
#undef X
    return names[row];
}

const char *ledger_row_text(enum ledger_row row)
{
#define X(id, name, text) text,
    static const char *const texts[] = {LEDGER_ROW_TABLE(X)};
#undef X
    return texts[row];
}

enum ledger_group ledger_group_of(enum ledger_row row)
{
    if (row == LEDGER_LIVE || row == LEDGER_ROUNDING || row == LEDGER_PROGRAM_MAPPINGS)
        return LEDGER_IN_USE;
    return row == LEDGER_RETAINED || row == LEDGER_FRAGMENTED ? LEDGER_HELD : LEDGER_REST;
}

static double bounded(uint64_t bytes)
{
    return fmin((double)bytes, MODEL_MOST_BYTES);
}

static double unaccounted_bytes(const struct ledger *ledger)
{
    double bytes = (double)ledger->rss_bytes;
    for (enum ledger_row row = 0; row < LEDGER_UNEXPLAINED; row++)
        bytes -= figure_or_zero(ledger->rows[row]);
    return bytes;
}

static void read_owners(const struct model_survey *survey, struct ledger *ledger)
{
    const struct model_tick *tick = &survey->tick;
    struct figure owned[WIRE_OWNERS], *rows = ledger->rows;
    owners_measure(survey, bounded(tick->rss_anon_bytes), owned);
    rows[LEDGER_FILES] = figure_exact(bounded(tick->rss_file_bytes));
    rows[LEDGER_STATIC_DATA] = owned[WIRE_OWNER_STATIC];
    rows[LEDGER_STACKS] = owned[WIRE_OWNER_STACK];
    if (survey->lacks_owners) {
        ledger->heap_bytes = NOT_OBSERVED;
        rows[LEDGER_LAZY_FREE] =
            figure_exact(fmin((double)survey->smaps_lazy_free_bytes, unaccounted_bytes(ledger)));
        return;
    }
    rows[LEDGER_PROGRAM_MAPPINGS] = owned[WIRE_OWNER_PROGRAM];
    rows[LEDGER_PROGRAM_MAPPINGS].value += bounded(tick->rss_shared_bytes);
    ledger->heap_bytes = owned[WIRE_OWNER_ALLOCATOR];
}

// All that is known of the heap is that no more than the live bytes can be in use.
static void bound_live_bytes(struct ledger *ledger)
{
    double room = fmin(unaccounted_bytes(ledger), (double)ledger->survey->tick.rss_anon_bytes);
    double bytes =
        CLAMP((double)ledger->survey->tick.live_bytes, 0, fmin(room, ledger->heap_bytes.value));
    ledger->used_bytes = ledger->rows[LEDGER_LIVE] = figure_bound(bytes);
}

// What smaps counts as lazily freed beyond the allocator's share is the program's own doing.
static void move_lazy_mappings(struct ledger *ledger)
{
    struct figure *lazy = &ledger->rows[LEDGER_LAZY_FREE];
    struct figure *mappings = &ledger->rows[LEDGER_PROGRAM_MAPPINGS];
    if (!figure_is_observed(*lazy) || !figure_is_observed(*mappings))
        return;
    double bytes =
        CLAMP((double)ledger->survey->smaps_lazy_free_bytes - lazy->value, 0, mappings->value);
    lazy->value += bytes;
    mappings->value -= bytes;
}

static struct figure blank_bytes(const struct model_survey *survey)
{
    struct estimate blank = {0};
    unsigned all_probes = 0;
    for (unsigned owner = 0; owner < WIRE_OWNERS; owner++) {
        double probes = survey->probed_pages[owner], bytes = bounded(survey->resident_bytes[owner]);
        if (probes == 0)
            continue;
        double share = fmin(survey->blank_pages[owner] / probes, 1);
        blank.sum += share * bytes;
        blank.variance += bytes * bytes * (share * (1 - share) + 1 / probes) / probes;
        all_probes += survey->probed_pages[owner];
    }
    return all_probes ? figure_estimated(blank) : NOT_OBSERVED;
}

// Where the arena's own record of its top was not read, the census gives a bound: it misses most
// lone blocks, and any of those holds up the top of its heap. The main arena's is never read.
static struct figure arena_top_bytes(const struct model *model, const struct model_survey *survey,
                                     double retained)
{
    if (model_is_walked(model))
        return figure_exact(fmin((double)survey->arena_top_bytes, retained));
    double trim_bytes = thresholds_at(model, survey->tick.time_ns).trim_bytes;
    double bytes = fmin(
        fmin((double)survey->arena_top_bytes, MAX(survey->arena_count, 1) * trim_bytes), retained);
    if (!survey->has_exact_tops)
        return figure_bound(bytes);
    double main_bytes = survey->arenas.count ? survey->arenas.items[0].resident_bytes : 0;
    return (struct figure){bytes, fmin(bytes, fmin(main_bytes, trim_bytes))};
}

static void read_overlaps(const struct model *model, const struct model_survey *survey,
                          struct ledger *ledger)
{
    struct figure retained = ledger->rows[LEDGER_RETAINED];
    if (model_allocator(model)->has_arenas && figure_is_observed(retained))
        ledger->arena_top_bytes = arena_top_bytes(model, survey, retained.value);
    ledger->blank_bytes = blank_bytes(survey);
    if (survey->has_thread_caches)
        ledger->thread_cache_bytes = figure_exact(bounded(survey->thread_cache_bytes));
    if (survey->has_smaps) {
        ledger->huge_page_bytes = figure_exact(bounded(survey->smaps_huge_bytes));
        ledger->swap_bytes = figure_exact(bounded(survey->smaps_swap_bytes));
    }
}

static struct figure in_use_bytes(const struct ledger *ledger)
{
    struct figure used = ledger->used_bytes, mapped = ledger->rows[LEDGER_PROGRAM_MAPPINGS];
    if (!figure_is_observed(mapped))
        return used;
    return figure_is_bound(used) && used.value > mapped.value
               ? figure_bound(used.value + mapped.value)
               : figure_sum(used, mapped);
}

static void start_blank(struct ledger *ledger, const struct model_survey *survey)
{
    const struct model_tick *tick = &survey->tick;
    *ledger = (struct ledger){
        .survey = survey,
        .time_ns = tick->time_ns,
        .rss_bytes = (uint64_t)(bounded(tick->rss_anon_bytes) + bounded(tick->rss_file_bytes) +
                                bounded(tick->rss_shared_bytes)),
    };
    for (enum ledger_row row = 0; row < LEDGER_ROWS; row++)
        ledger->rows[row] = NOT_OBSERVED;
    ledger->used_bytes = ledger->held_bytes = ledger->untouched_bytes = NOT_OBSERVED;
    ledger->arena_top_bytes = ledger->thread_cache_bytes = NOT_OBSERVED;
    ledger->huge_page_bytes = ledger->swap_bytes = NOT_OBSERVED;
}

bool ledger_from_survey(const struct model *model, const struct model_survey *survey,
                        double rounding_share, struct ledger *ledger)
{
    if (!survey->tick.has_rss)
        return false;
    start_blank(ledger, survey);
    read_owners(survey, ledger);
    if (!model_is_traced(model))
        look_split(model, ledger);
    else if (model_has_live_bytes(model) && figure_is_observed(ledger->heap_bytes))
        heap_split(model, rounding_share, ledger);
    else if (!model->misses_blocks && !model->misses_sizes &&
             figure_is_observed(model->attachment.older_bytes))
        bound_live_bytes(ledger);
    if (survey->has_smaps)
        move_lazy_mappings(ledger);
    read_overlaps(model, survey, ledger);
    ledger->in_use_bytes = in_use_bytes(ledger);
    ledger->site_fullness = site_shares_fullness(model, survey);
    ledger->rows[LEDGER_UNEXPLAINED] = figure_exact(unaccounted_bytes(ledger));
    return true;
}
