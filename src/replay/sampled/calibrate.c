#include "replay/sampled/calibrate.h"

#include "replay/sampled/spread.h"

#include <math.h>

// Later rounds only chase the ticks' own noise.
enum { ROUNDS = 30 };

// A larger difference is not the sampling's doing: the tick met blocks too brief to be recorded.
static const double MOST_STANDARD_ERRORS = 3.5;

// No sample is made to explain more than this many times its share.
static const double MOST_FACTOR = 4;

// The sums over the lives that are alive at one tick.
struct moment {
    uint64_t time_ns;
    double live_bytes;
    double seen_bytes, unseen_bytes, variance;
    double ratios; // the sum over the earlier moments of the unseen bytes due, over those there are
};

// A life is followed as this many equal parts of its copies.
enum { PARTS = 4 };

// The moments at which a part is alive.
struct part {
    struct moment *first, *end;
};

struct calibration {
    struct lives *lives;
    struct moment *moments; // with one more, as the end of the last life
    size_t count;
    struct part (*parts)[PARTS]; // of each life
};

static void add_moment(struct calibration *calibration, uint64_t time_ns, int64_t live_bytes)
{
    calibration->moments[calibration->count++] =
        (struct moment){.time_ns = time_ns, .live_bytes = (double)live_bytes};
}

// Before the horizon, the history is whole only at the peak.
static void choose_moments(struct calibration *calibration, const struct trace *trace)
{
    const struct wire_header *header = &trace->header;
    calibration->moments = g_new0(struct moment, trace->ticks.count + 2);
    if (header->peak_live_time_ns < header->history_horizon_ns)
        add_moment(calibration, header->peak_live_time_ns, header->peak_live_bytes);
    for (size_t i = 0; i < trace->ticks.count; i++) {
        const struct wire_tick *tick = &trace->ticks.items[i];
        if (tick->time_ns >= header->history_horizon_ns)
            add_moment(calibration, tick->time_ns, tick->live_bytes);
    }
}

static struct moment *first_from(const struct calibration *calibration, uint64_t time_ns)
{
    size_t low = 0, high = calibration->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (calibration->moments[middle].time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return &calibration->moments[low];
}

static void find_parts(struct calibration *calibration)
{
    const struct lives *lives = calibration->lives;
    for (size_t i = 0; i < lives->count; i++) {
        for (int part = 0; part < PARTS; part++) {
            double share = (part + 0.5) / PARTS;
            uint64_t born_ns = spread_birth_ns(lives, &lives->items[i], share);
            uint64_t ended_ns = spread_death_ns(lives, &lives->items[i], share);
            calibration->parts[i][part] =
                (struct part){first_from(calibration, born_ns),
                              first_from(calibration, MAX(born_ns, ended_ns + 1))};
        }
    }
}

static void add_life(struct moment *moment, const struct life *life, double share)
{
    double bytes = life_is_block(life) ? life_usable_bytes(life) : 0;
    double weight = life->sample.weight;
    moment->seen_bytes += share * bytes;
    moment->unseen_bytes += share * bytes * (life->weight - 1);
    moment->variance += share * bytes * bytes * weight * (weight - 1);
}

static void sum_lives(struct calibration *calibration)
{
    struct moment *moments = calibration->moments;
    for (size_t i = 0; i <= calibration->count; i++)
        moments[i].seen_bytes = moments[i].unseen_bytes = moments[i].variance = 0;
    for (size_t i = 0; i < calibration->lives->count; i++) {
        const struct life *life = &calibration->lives->items[i];
        for (int part = 0; part < PARTS; part++) {
            add_life(calibration->parts[i][part].first, life, +1.0 / PARTS);
            add_life(calibration->parts[i][part].end, life, -1.0 / PARTS);
        }
    }
    for (size_t i = 1; i < calibration->count; i++) {
        moments[i].seen_bytes += moments[i - 1].seen_bytes;
        moments[i].unseen_bytes += moments[i - 1].unseen_bytes;
        moments[i].variance += moments[i - 1].variance;
    }
}

static void drop_unexplained(struct calibration *calibration)
{
    size_t kept = 0;
    for (size_t i = 0; i < calibration->count; i++) {
        const struct moment *moment = &calibration->moments[i];
        double miss = moment->live_bytes - moment->seen_bytes - moment->unseen_bytes;
        if (moment->unseen_bytes >= 1 &&
            fabs(miss) <= MOST_STANDARD_ERRORS * sqrt(fmax(moment->variance, 0)))
            calibration->moments[kept++] = *moment;
    }
    calibration->count = kept;
}

// Each life follows the mean of what its moments ask for.
static void rescale(struct calibration *calibration)
{
    struct moment *moments = calibration->moments;
    moments[0].ratios = 0;
    for (size_t i = 0; i < calibration->count; i++)
        moments[i + 1].ratios =
            moments[i].ratios + fmax(moments[i].live_bytes - moments[i].seen_bytes, 0) /
                                    fmax(moments[i].unseen_bytes, 1);
    for (size_t i = 0; i < calibration->lives->count; i++) {
        struct life *life = &calibration->lives->items[i];
        double ratios = 0, count = 0;
        for (int i_part = 0; i_part < PARTS; i_part++) {
            const struct part *part = &calibration->parts[i][i_part];
            ratios += part->end->ratios - part->first->ratios;
            count += (double)(part->end - part->first);
        }
        if (count == 0 || life->weight == 1)
            continue;
        double unseen = (life->weight - 1) * ratios / count;
        double sampled = life->sample.weight - 1.0;
        life->weight = 1 + CLAMP(unseen, sampled / MOST_FACTOR, sampled * MOST_FACTOR);
    }
}

// What is lost by rounding one weight goes to the next life.
static void count_copies(struct lives *lives)
{
    double carried_bytes = 0;
    for (struct life *life = lives->items; life < lives->items + lives->count; life++) {
        double bytes = fmax(life_usable_bytes(life), 1);
        double due = life->weight == 1 ? 1 : life->weight + CLAMP(carried_bytes / bytes, -0.5, 0.5);
        life->copies = (uint64_t)fmax(round(due), 1);
        carried_bytes += (life->weight - (double)life->copies) * bytes;
    }
}

void calibrate(struct lives *lives, const struct trace *trace)
{
    struct calibration calibration = {.lives = lives};
    calibration.parts = g_malloc_n(lives->count, sizeof *calibration.parts);
    choose_moments(&calibration, trace);
    find_parts(&calibration);
    sum_lives(&calibration);
    drop_unexplained(&calibration);
    find_parts(&calibration);
    for (int round = 0; round < ROUNDS; round++) {
        sum_lives(&calibration);
        rescale(&calibration);
    }
    count_copies(lives);
    g_free(calibration.parts);
    g_free(calibration.moments);
}
