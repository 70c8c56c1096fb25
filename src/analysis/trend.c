#include "analysis/trend.h"

#include <math.h>

// Each stretch that is tried is this much of the one before: eight to a halving.
#define NEXT_SCALE 0.917

// A stretch is cut into eight parts, and a ninth that only shows that the rise has stayed.
enum { PARTS = 8, QUARTERS = 4 };

// Fewer rising parts are a few steps, such as a pool that was enlarged twice.
enum { LEAST_RISING_PARTS = 6 };

// The load on a leaking server varies, so one quarter may rise this many times more than another.
#define UNEVENNESS 4.0

// Under this share of the climb's pace, a stretch is flat.
#define FLAT_PACE 0.125

// Precedents are sought for a week and a day, so that a weekly job is remembered, or for this many
// times a longer climb's length.
#define PRECEDENT_NS (8 * 86400e9)
#define PRECEDENT_LENGTHS 32

struct floor {
    const struct trend_point *points;
    size_t count;
    double *bytes; // for each point, the lowest from it on
    double now_ns;
};

struct stretch {
    struct climb climb;
    double length_ns, pace; // in bytes a nanosecond
    double merit;           // its rise after the first quarter, which may hold a start-up, if even
};

// The first point at or after a time. After a silence, that is the state that the silence had.
static size_t point_from(const struct trend_point *points, size_t count, double time_ns)
{
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (points[middle].time_ns >= time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static size_t index_at(const struct floor *floor, double time_ns)
{
    return point_from(floor->points, floor->count, time_ns);
}

static double floor_at(const struct floor *floor, double time_ns)
{
    return floor->bytes[index_at(floor, time_ns)];
}

// Old points are thinned out unevenly, which must not make an even climb look uneven.
static double floor_between_points(const struct floor *floor, double time_ns)
{
    size_t next = index_at(floor, time_ns);
    const struct trend_point *after = &floor->points[next];
    if (next == 0 || after->time_ns <= time_ns)
        return floor->bytes[next];
    double to_go = (after->time_ns - time_ns) / (after->time_ns - after[-1].time_ns);
    return floor->bytes[next] - to_go * (floor->bytes[next] - floor->bytes[next - 1]);
}

// The pace fell by 40%, over the whole way, and has not settled.
static bool slows(const double quarters[QUARTERS])
{
    return quarters[3] < 0.6 * quarters[0] && quarters[2] < 0.9 * quarters[0] &&
           quarters[3] < 0.9 * quarters[1] && quarters[3] < 0.95 * quarters[2];
}

static bool rises_evenly(const struct floor *floor, double length_ns, struct stretch *stretch)
{
    double from_ns = floor->now_ns - length_ns, part_ns = length_ns / (PARTS + 1);
    double edges[PARTS + 1], quarters[QUARTERS], least = INFINITY, most = 0;
    for (int i = 0; i <= PARTS; i++)
        edges[i] = floor_at(floor, from_ns + i * part_ns);
    double part_bytes = (edges[PARTS] - edges[0]) / PARTS;
    int rising_parts = 0;
    for (int i = 0; i < PARTS; i++)
        rising_parts += edges[i + 1] - edges[i] > FLAT_PACE * part_bytes;
    double quarter_ns = part_ns * PARTS / QUARTERS;
    for (int i = 0; i < QUARTERS; i++) {
        quarters[i] = floor_between_points(floor, from_ns + (i + 1) * quarter_ns) -
                      floor_between_points(floor, from_ns + i * quarter_ns);
        least = fmin(least, quarters[i]);
        most = fmax(most, quarters[i]);
    }
    if (rising_parts < LEAST_RISING_PARTS || least * UNEVENNESS < most)
        return false;
    // The last point may be in a burst, so it counts only as far as the climb leads.
    double to_bytes = fmin(floor->bytes[floor->count - 1], edges[PARTS] + 1.5 * part_bytes);
    *stretch = (struct stretch){
        .climb = {floor->points[index_at(floor, from_ns)].time_ns, edges[0], to_bytes,
                  .is_slowing = slows(quarters)},
        .length_ns = length_ns,
        .pace = part_bytes / part_ns,
        .merit = (edges[PARTS] - edges[PARTS / QUARTERS]) * sqrt(least / most),
    };
    return true;
}

static bool is_flat(const struct floor *floor, double pace, double from_ns, double length_ns)
{
    return floor_at(floor, from_ns + length_ns) - floor_at(floor, from_ns) <
           FLAT_PACE * pace * length_ns;
}

// Whether the climb rested for `rest_ns` before `until_ns`. A silence is a rest too, but only a
// recent one: among old points, which were thinned out, it proves nothing.
static bool rested_before(const struct floor *floor, const struct stretch *stretch, double rest_ns,
                          double until_ns)
{
    enum { RECENT_RESTS = 8 };
    const struct trend_point *points = floor->points;
    const struct climb *climb = &stretch->climb;
    double begun_bytes = climb->from_bytes + (climb->to_bytes - climb->from_bytes) / PARTS;
    size_t end = index_at(floor, until_ns);
    for (size_t i = index_at(floor, climb->from_ns); i + 1 < end; i++) {
        if (floor->bytes[i] < begun_bytes)
            continue;
        bool is_recent = points[end - 1].time_ns - points[i + 1].time_ns < RECENT_RESTS * rest_ns;
        if (is_recent && points[i + 1].time_ns - points[i].time_ns >= rest_ns)
            return true;
        if (points[i].time_ns + rest_ns < until_ns &&
            is_flat(floor, stretch->pace, points[i].time_ns, rest_ns))
            return true;
    }
    return false;
}

// A climb has stopped once it has been flat for twice as long as it ever rested, and for a tenth of
// its length. Of a long climb, a minute and a fiftieth will do.
static bool has_stopped(const struct floor *floor, const struct stretch *stretch)
{
    double least_ns = fmax(fmin(stretch->length_ns / 10, 60e9), stretch->length_ns / 50);
    for (int step = 0;; step++) {
        double quiet_ns = least_ns / pow(NEXT_SCALE, step), from_ns = floor->now_ns - quiet_ns;
        if (quiet_ns > stretch->length_ns / 2)
            return false;
        // The last quarter is left out, since the floor rises there to meet the last point.
        if (is_flat(floor, stretch->pace, from_ns, 0.75 * quiet_ns) &&
            !rested_before(floor, stretch, quiet_ns / 2, from_ns))
            return true;
    }
}

// The most that the series ever gained, at up to twice the climb's pace, and then gave back. The
// limit on the pace keeps a short burst from excusing a long climb.
static double most_given_back(const struct floor *floor, const struct stretch *stretch)
{
    const struct trend_point *points = floor->points;
    size_t first = index_at(floor, stretch->climb.from_ns -
                                       fmax(PRECEDENT_NS, PRECEDENT_LENGTHS * stretch->length_ns));
    double bytes = floor->bytes[first], highest = bytes, most = 0;
    for (size_t i = first + 1; i < floor->count; i++) {
        double reach = 2 * stretch->pace * (points[i].time_ns - points[i - 1].time_ns);
        bytes = fmin(points[i].bytes, bytes + reach);
        highest = fmax(highest, bytes);
        most = fmax(most, highest - bytes);
    }
    return most;
}

static bool is_better(const struct stretch *one, const struct stretch *other)
{
    return one->climb.recurs != other->climb.recurs ? other->climb.recurs
                                                    : one->merit > other->merit;
}

static bool find_best(const struct floor *floor, double longest_ns, double shortest_ns,
                      double least_pace, struct stretch *best)
{
    bool found = false;
    for (int step = 0; longest_ns * pow(NEXT_SCALE, step) >= shortest_ns; step++) {
        struct stretch stretch;
        if (!rises_evenly(floor, longest_ns * pow(NEXT_SCALE, step), &stretch) ||
            stretch.pace < least_pace || has_stopped(floor, &stretch))
            continue;
        stretch.climb.recurs = stretch.climb.to_bytes - stretch.climb.from_bytes <
                               2 * most_given_back(floor, &stretch);
        if (!found || is_better(&stretch, best))
            *best = stretch;
        found = true;
    }
    return found;
}

bool trend_find_climb(const struct trend *trend, double shortest_ns, struct climb *climb)
{
    double *lowest = g_new(double, trend->count);
    struct floor floor = {trend->points, trend->count, lowest,
                          trend->points[trend->count - 1].time_ns};
    for (size_t i = trend->count; i-- > 0;)
        lowest[i] = fmin(trend->points[i].bytes, i + 1 < trend->count ? lowest[i + 1] : INFINITY);

    struct stretch best;
    if (!find_best(&floor, trend->longest_ns, shortest_ns, 0, &best)) {
        g_free(lowest);
        return false;
    }
    // The end of any curve looks straight, so only a much faster climb overrules one that slows.
    struct stretch faster;
    bool is_overruled = best.climb.is_slowing &&
                        find_best(&floor, best.length_ns, shortest_ns, 2 * best.pace, &faster);
    *climb = is_overruled ? faster.climb : best.climb;
    g_free(lowest);
    return true;
}

GArray *trend_remove_steps(struct trend_point *points, size_t count, double least_bytes)
{
    GArray *steps = g_array_new(false, false, sizeof(struct trend_point));
    double floor_bytes = points[count - 1].bytes, lift_bytes = 0;
    for (size_t i = count - 1; i-- > 0;) {
        struct trend_point step = {points[i + 1].time_ns, floor_bytes - points[i].bytes};
        if (step.bytes >= least_bytes) {
            g_array_append_val(steps, step);
            lift_bytes += step.bytes;
        }
        floor_bytes = fmin(floor_bytes, points[i].bytes);
        points[i].bytes += lift_bytes;
    }
    return steps;
}

// Level is: back at the floor of the stretch's first quarter, or away from it no longer and no
// further than before.
static bool is_level(const struct trend *trend, double length_ns, double slack_bytes)
{
    const struct trend_point *points = trend->points, *now = &points[trend->count - 1];
    double from_ns = now->time_ns - length_ns;
    const struct trend_point *first = &points[point_from(points, trend->count, from_ns)];
    double base = first->bytes;
    for (const struct trend_point *point = first; point->time_ns < from_ns + length_ns / 4; point++)
        base = fmin(base, point->bytes);

    const struct trend_point *left = NULL;
    double longest_away_ns = 0, highest = base, highest_before = base;
    for (const struct trend_point *point = first; point <= now; point++) {
        highest = fmax(highest, point->bytes);
        if (point->bytes > base + slack_bytes) {
            left = left ? left : point;
            continue;
        }
        if (left)
            longest_away_ns = fmax(longest_away_ns, point[-1].time_ns - left->time_ns);
        highest_before = highest;
        left = NULL;
    }
    return !left || (now->time_ns - left->time_ns <= fmin(1.5 * longest_away_ns, length_ns / 2) &&
                     now->bytes <= highest_before + slack_bytes);
}

double trend_level_ns(const struct trend *trend, double shortest_ns, double slack_bytes)
{
    for (int step = 0; trend->longest_ns * pow(NEXT_SCALE, step) >= shortest_ns; step++)
        if (is_level(trend, trend->longest_ns * pow(NEXT_SCALE, step), slack_bytes))
            return trend->longest_ns * pow(NEXT_SCALE, step);
    return 0;
}
