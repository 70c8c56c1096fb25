#include "analysis/headroom.h"

#include "wire/less.h"

#define RECENT_NS 300e9

// A kill that was only counted is taken for this process's if it was last seen this close.
#define SUSPECT_SHARE 0.75

static double taken_bytes(const struct model_limit *limit)
{
    return (double)wire_less(limit->used_bytes, limit->cache_bytes);
}

// What was swapped out is no less wanted.
static double pace(const struct model_limit *from, const struct model_limit *to)
{
    double rise =
        taken_bytes(to) + (double)to->swap_bytes - taken_bytes(from) - (double)from->swap_bytes;
    return to->time_ns > from->time_ns ? rise / (double)(to->time_ns - from->time_ns) : 0;
}

static const struct model_limit *reading_from(const struct model_limit *first,
                                              const struct model_limit *last, double time_ns)
{
    while (first < last && (double)first->time_ns < time_ns)
        first++;
    return first;
}

// Over the last half of the readings' time, which leaves out a start-up, if its end is no slower
// than a third of that.
static double steady_pace(const struct model_limit *first, const struct model_limit *last)
{
    double span_ns = (double)(last->time_ns - first->time_ns);
    const struct model_limit *half = reading_from(first, last, (double)last->time_ns - span_ns / 2);
    const struct model_limit *late = reading_from(half, last, (double)last->time_ns - span_ns / 6);
    half -= half == last && half > first;
    late -= late == last && late > half;
    return pace(late, last) >= pace(half, last) / 3 ? fmax(pace(half, last), 0) : 0;
}

struct headroom headroom_of(const struct model_limits *limits, const struct window *window)
{
    struct headroom headroom = {.is_oom_kill = limits->is_logged_oom_kill};
    for (size_t i = 0; i < limits->readings.count; i++)
        if (window_holds(window, limits->readings.items[i].time_ns))
            headroom.last = &limits->readings.items[i];
    const struct model_limit *last = headroom.last;
    if (!last)
        return headroom;
    double limit = (double)last->limit_bytes;
    headroom.taken_bytes = fmin(taken_bytes(last), limit);
    headroom.room_bytes = limit - headroom.taken_bytes + (double)last->swap_room_bytes;
    headroom.is_tight = headroom.room_bytes <= (1 - HEADROOM_TIGHT_SHARE) * limit;
    headroom.is_oom_kill |=
        limits->later_oom_kills && headroom.taken_bytes >= SUSPECT_SHARE * limit;

    const struct model_limit *first =
        reading_from(limits->readings.items, last, (double)last->time_ns - RECENT_NS);
    for (const struct model_limit *each = first; each <= last; each++)
        headroom.most_cache_bytes = fmax(headroom.most_cache_bytes, (double)each->cache_bytes);
    headroom.bytes_per_ns = steady_pace(first, last);
    return headroom;
}
