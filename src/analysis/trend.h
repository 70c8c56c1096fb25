// The shape of a series of byte counts as it ends: whether it is climbing, on any time scale from
// a second to years, or for how long it has not grown. Pure functions.
//
// Both follow the series' floor: the least that it has been since a moment, which is what came by
// then and never left. A burst, or a buffer that fills and is flushed, does not move it.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct trend_point {
    double time_ns, bytes;
};

struct trend {
    const struct trend_point *points; // in time order, at any spacing; the last one is now
    size_t count;                     // at least 1
    double longest_ns; // the longest stretch to judge. What came before only serves as precedent
};

// A stretch that lasts until now, in which the floor rose at about one pace.
struct climb {
    double from_ns;
    double from_bytes, to_bytes;
    bool is_slowing; // as a cache does while it fills
    bool recurs;     // the series has made such a climb before, and come down again
};

// Finds the climb that is most like a leak. False if there is none of `shortest_ns` or more.
bool trend_find_climb(const struct trend *trend, double shortest_ns, struct climb *climb);

// Lifts what came before each step of the floor of `least_bytes` or more, so that the series has
// none left. Returns the steps as points, the latest first: the time after each, and its height.
GArray *trend_remove_steps(struct trend_point *points, size_t count, double least_bytes);

// The longest stretch until now in which the series grew by no more than `slack_bytes`, or 0 if
// that is under `shortest_ns`.
double trend_level_ns(const struct trend *trend, double shortest_ns, double slack_bytes);
