#include "analysis/demand.h"

// A busy program takes several ticks in this time.
#define IDLE_NS UINT64_C(1000000000)

struct reading {
    uint64_t time_ns;
    double bytes;
};

// What was untouched is known only at the surveys on either side. The higher of the two is taken.
static double untouched_bytes_at(const struct analysis *analysis, uint64_t time_ns)
{
    const struct ledger *ledgers = analysis->ledgers.items;
    if (analysis->ledgers.count == 0)
        return 0;
    size_t before = 0, after = analysis->ledgers.count - 1;
    while (after - before > 1) {
        size_t middle = (before + after) / 2;
        *(ledgers[middle].time_ns <= time_ns ? &before : &after) = middle;
    }
    if (ledgers[after].time_ns <= time_ns)
        before = after;
    else if (ledgers[before].time_ns >= time_ns)
        after = before;
    return fmax(figure_or_zero(ledgers[before].untouched_bytes),
                figure_or_zero(ledgers[after].untouched_bytes));
}

double demand_at_tick(const struct analysis *analysis, const struct model_tick *tick)
{
    if (!model_has_live_bytes(analysis->model))
        return NAN;
    double untouched = untouched_bytes_at(analysis, tick->time_ns);
    double headers = (double)tick->live_blocks * analysis->model->backend.block_overhead_bytes;
    double bytes = fmax((double)tick->live_bytes + headers - untouched, 0);
    return tick->has_rss ? fmin(bytes, (double)tick->rss_anon_bytes) : bytes;
}

// Ticks see the peaks that fall between two surveys.
static GArray *take_readings(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    GArray *readings = g_array_new(false, false, sizeof(struct reading));
    for (size_t i = 0; i < model->ticks.count; i++) {
        const struct model_tick *tick = &model->ticks.items[i];
        if (tick->time_ns > analysis->timeline.teardown_ns)
            break;
        struct reading reading = {tick->time_ns, fmax(demand_at_tick(analysis, tick), 0)};
        g_array_append_val(readings, reading);
    }
    return readings;
}

struct trough {
    uint64_t length_ns;
    uint64_t silence_ns; // the longest time in it without a tick, when the program was idle
};

// A program that goes through rounds will want its memory again, although the trace ends in a
// trough. The sign is an earlier trough, at least half as long, that ended. If the program is idle
// now, it must have been idle then: the dips within one burst of load are no rounds. Returns the
// height to expect, or 0.
static double next_round_bytes(const struct reading *readings, size_t count)
{
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, readings[i].bytes);
    double middle = (highest + readings[count - 1].bytes) / 2;
    struct trough earlier = {0}, latest = {0};
    bool was_high = readings[0].bytes >= middle;
    for (size_t i = 1; i < count; i++) {
        bool is_high = readings[i].bytes >= middle;
        if (was_high && (!is_high || readings[i - 1].bytes < middle)) {
            uint64_t gap_ns = readings[i].time_ns - readings[i - 1].time_ns;
            latest = (struct trough){latest.length_ns + gap_ns, MAX(latest.silence_ns, gap_ns)};
        }
        if (is_high) {
            earlier = (struct trough){MAX(earlier.length_ns, latest.length_ns),
                                      MAX(earlier.silence_ns, latest.silence_ns)};
            latest = (struct trough){0};
            was_high = true;
        }
    }
    bool recurs = earlier.length_ns > 0 && latest.length_ns <= 2 * earlier.length_ns &&
                  latest.silence_ns <= MAX(2 * earlier.silence_ns, IDLE_NS);
    return recurs ? highest : 0;
}

double demand_bytes_in_sizes(const struct analysis *analysis, const struct ledger *ledger,
                             double from_bytes, double below_bytes)
{
    const struct model_share *shares = ledger->survey->live_sites.items;
    double bytes = 0;
    for (size_t i = 0; i < ledger->survey->live_sites.count; i++) {
        const struct site *site = analysis->sites.by_index[shares[i].site];
        double size = site ? site_usage_block_bytes(&site->usage) : 0;
        if (size >= from_bytes && size < below_bytes)
            bytes += shares[i].bytes;
    }
    return bytes;
}

static void follow_small_blocks(const struct analysis *analysis, struct demand *demands)
{
    double first = model_tuning(analysis->model).first_threshold_bytes, most = 0;
    for (size_t i = 0; i < analysis->working_ledgers; i++) {
        const struct ledger *ledger = &analysis->ledgers.items[i];
        double large = demand_bytes_in_sizes(analysis, ledger, first, INFINITY);
        demands[i].small_bytes = fmax((double)ledger->survey->tick.live_bytes - large, 0);
        demands[i].earlier_small_bytes = most = fmax(most, demands[i].small_bytes);
    }
}

static void look_back(const struct analysis *analysis, const struct reading *readings, size_t count,
                      struct demand *demands)
{
    struct reading most = {0};
    for (size_t i = 0, next = 0; i < analysis->working_ledgers; i++) {
        const struct ledger *ledger = &analysis->ledgers.items[i];
        for (; next < count && readings[next].time_ns <= ledger->time_ns; next++)
            if (readings[next].bytes > most.bytes)
                most = readings[next];
        if (ledger->used_bytes.value > most.bytes)
            most = (struct reading){ledger->time_ns, ledger->used_bytes.value};
        demands[i].earlier_bytes = most.bytes;
        demands[i].earlier_ns = most.time_ns;
    }
}

static void look_ahead(const struct analysis *analysis, const struct reading *readings,
                       size_t count, struct demand *demands)
{
    double most = count ? next_round_bytes(readings, count) : 0;
    for (size_t i = analysis->working_ledgers; i-- > 0;) {
        const struct ledger *ledger = &analysis->ledgers.items[i];
        for (; count > 0 && readings[count - 1].time_ns > ledger->time_ns; count--)
            most = fmax(most, readings[count - 1].bytes);
        most = fmax(most, figure_or_zero(ledger->used_bytes));
        demands[i].later_bytes = most;
    }
}

struct demand *demand_by_ledger(const struct analysis *analysis)
{
    if (analysis->working_ledgers == 0)
        return NULL;
    struct demand *demands = g_new0(struct demand, analysis->working_ledgers);
    g_autoptr(GArray) readings = take_readings(analysis);
    look_back(analysis, (void *)readings->data, readings->len, demands);
    look_ahead(analysis, (void *)readings->data, readings->len, demands);
    follow_small_blocks(analysis, demands);
    return demands;
}
