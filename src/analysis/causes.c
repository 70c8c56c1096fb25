#include "analysis/causes.h"

#include "analysis/ceilings.h"

// What is not yet put down to a cause. retained + fragmented = surplus + leftover + wanted again.
struct pool {
    double retained, fragmented;
    double surplus, leftover;
};

static double take(double *from, double wanted)
{
    double taken = CLAMP(wanted, 0, fmax(*from, 0));
    *from -= taken;
    return taken;
}

// For a cause that accounts for its bytes wherever they lie.
static double claim(struct pool *pool, double bytes)
{
    double taken = take(&pool->surplus, bytes);
    taken += take(&pool->leftover, bytes - taken);
    take(&pool->fragmented, taken - take(&pool->retained, taken));
    return taken;
}

static struct pool fill_pool(const struct ledger *ledger, const struct demand *demand)
{
    double held = figure_or_zero(ledger->held_bytes), used = figure_or_zero(ledger->used_bytes);
    double fragmented = figure_or_zero(ledger->rows[LEDGER_FRAGMENTED]);
    double most = fmax(demand->earlier_bytes, demand->later_bytes);
    double surplus = CLAMP(used + held - most, 0, held);
    return (struct pool){
        .retained = held - fragmented,
        .fragmented = fragmented,
        .surplus = surplus,
        .leftover = CLAMP(used + held - demand->later_bytes, surplus, held) - surplus,
    };
}

static void share_among_narrow(const struct analysis *analysis, const struct ceilings *ceilings,
                               struct pool *pool, struct causes *causes)
{
    const struct ledger *ledger = causes->ledger;
    double error = ledger->held_bytes.error;
    double unseen = claim(pool, fmin(pool->surplus, ceilings->direct_call_bytes));
    causes->bytes[CAUSE_BYPASSED] = (struct figure){unseen, fmax(error, pool->surplus)};

    struct figure caches = ceilings_thread_cache_bytes(ceilings, ledger);
    double cached = claim(pool, figure_or_zero(caches));
    // Cached blocks also keep the slabs around them from being given back.
    double pinned =
        !figure_is_bound(caches) && cached >= pool->surplus / 2 ? claim(pool, pool->surplus) : 0;
    causes->bytes[CAUSE_THREAD_CACHES] =
        (struct figure){cached + pinned, fmin(caches.error, cached) + pinned};

    struct figure huge = ceilings_untouched_huge_bytes(analysis, ledger);
    causes->bytes[CAUSE_HUGE_PAGES] = huge;
    if (ledger->survey->blank_pages[WIRE_OWNER_ALLOCATOR])
        claim(pool, fmin(figure_or_zero(huge), pool->retained));
}

// The arenas' surplus and the drift overlap: either cure frees the tops of the arenas.
static void share_among_broad(const struct analysis *analysis, const struct ceilings *ceilings,
                              struct pool pool, struct causes *causes)
{
    const struct ledger *ledger = causes->ledger;
    double idle = pool.surplus + pool.leftover;
    double arenas = fmin(pool.surplus, ceilings->arena_overlap_bytes);
    struct figure drift = ceilings_drift_bytes(analysis, ledger);
    drift.value = fmin(drift.value, fmin(pool.retained, idle));
    drift.error = fmin(drift.error, drift.value);
    double fragmented = fmin(pool.fragmented, idle - fmax(arenas, drift.value));
    double retention = fmax(arenas, pool.surplus - fragmented - drift.value);
    double past_peak = fmin(pool.leftover, idle - fragmented - fmax(arenas, drift.value));

    double error = hypot(ledger->held_bytes.error, analysis->totals.peak_live_bytes.error);
    double split_error = hypot(error, ledger->rows[LEDGER_FRAGMENTED].error);
    causes->bytes[CAUSE_ARENAS] = (struct figure){arenas, error};
    causes->bytes[CAUSE_RETENTION] =
        (struct figure){retention, retention > arenas ? split_error : error};
    causes->bytes[CAUSE_DRIFT] = drift;
    causes->bytes[CAUSE_PAST_PEAK] = (struct figure){past_peak, split_error};
    causes->bytes[CAUSE_FRAGMENTATION] = (struct figure){fragmented, split_error};
}

static double blank_outside_heap(const struct causes *causes)
{
    const uint16_t *blank = causes->ledger->survey->blank_pages;
    double outside = blank[WIRE_OWNER_PROGRAM] + blank[WIRE_OWNER_STACK] + blank[WIRE_OWNER_STATIC];
    double huge = figure_or_zero(causes->bytes[CAUSE_HUGE_PAGES]);
    return outside > 0 ? huge * outside / (outside + blank[WIRE_OWNER_ALLOCATOR]) : 0;
}

static struct causes share_out(const struct analysis *analysis, const struct ceilings *ceilings,
                               const struct ledger *ledger, const struct demand *demand)
{
    struct causes causes = {.ledger = ledger, .demand = *demand};
    struct pool pool = fill_pool(ledger, demand);
    share_among_narrow(analysis, ceilings, &pool, &causes);
    share_among_broad(analysis, ceilings, pool, &causes);
    causes.bytes[CAUSE_ROUNDING] = ledger->rows[LEDGER_ROUNDING];
    causes.bytes[CAUSE_LAZY_FREE] = ledger->rows[LEDGER_LAZY_FREE];
    causes.bytes[CAUSE_NOT_MALLOC] = ceilings_outside_bytes(ceilings, ledger);
    causes.bytes[CAUSE_BUILT_IN] = built_in_at(analysis->built_in, ledger).bytes;
    causes.bytes[CAUSE_NOT_MALLOC].value -=
        blank_outside_heap(&causes) + causes.bytes[CAUSE_BUILT_IN].value;
    return causes;
}

static double cost_of(const struct causes *causes, struct cause_query query)
{
    double bytes = figure_or_zero(causes->bytes[query.cause]),
           rss = (double)causes->ledger->rss_bytes;
    return bytes >= fmax(query.least_bytes, query.least_share * rss) ? bytes : 0;
}

// The highest cost that held for a whole stretch of this length, or NULL. The queue keeps the
// stretch's candidates for its lowest cost.
static const struct causes *most_lasting(const struct causes *moments, size_t count,
                                         struct cause_query query, uint64_t stretch_ns)
{
    size_t *queue = g_new(size_t, count);
    const struct causes *best = NULL;
    for (size_t last = 0, first = 0, head = 0, tail = 0; last < count; last++) {
        while (tail > head &&
               cost_of(&moments[queue[tail - 1]], query) >= cost_of(&moments[last], query))
            tail--;
        queue[tail++] = last;
        uint64_t now_ns = moments[last].ledger->time_ns;
        while (first < last && now_ns - moments[first + 1].ledger->time_ns >= stretch_ns)
            first++;
        while (queue[head] < first)
            head++;
        const struct causes *lowest = &moments[queue[head]];
        if (now_ns - moments[first].ledger->time_ns >= stretch_ns &&
            (!best || cost_of(lowest, query) > cost_of(best, query)))
            best = lowest;
    }
    g_free(queue);
    return best;
}

// A running process is judged by the present. Otherwise the peak is what sizes a machine, so
// another moment must cost clearly more to be chosen.
static const struct causes *worst_of(const struct analysis *analysis, struct cause_query query)
{
    const struct causes *moments = analysis->causes;
    size_t count = analysis->working_ledgers;
    if (analysis_is_of_the_present(analysis) && cost_of(&moments[count - 1], query) > 0)
        return &moments[count - 1];
    const struct causes *worst = &moments[analysis->peak - analysis->ledgers.items];
    const struct causes *others[] = {
        &moments[count - 1],
        most_lasting(moments, count, query, analysis->timeline.duration_ns / 4),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i] && cost_of(others[i], query) > 1.1 * cost_of(worst, query))
            worst = others[i];
    return worst;
}

struct causes *causes_by_ledger(const struct analysis *analysis)
{
    struct ceilings ceilings = ceilings_gather(analysis);
    g_autofree struct demand *demands = demand_by_ledger(analysis);
    struct causes *moments = g_new0(struct causes, analysis->working_ledgers);
    for (size_t i = 0; i < analysis->working_ledgers; i++)
        moments[i] = share_out(analysis, &ceilings, &analysis->ledgers.items[i], &demands[i]);
    return moments;
}

bool causes_at_worst(const struct analysis *analysis, struct cause_query query,
                     struct causes *causes)
{
    if (!analysis->causes)
        return false;
    *causes = *worst_of(analysis, query);
    return cost_of(causes, query) > 0;
}
