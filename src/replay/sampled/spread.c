#include "replay/sampled/spread.h"

#include <math.h>
#include <stdlib.h>

// How far a copy may lie from its sample: in lives of its kind, and in steps of the clock.
enum { NEIGHBOURS = 8, MOST_STEPS = 64 };

// Thread caches hold blocks up to this size. A streak of so many births, or deaths, is rarely
// chance. Pairing more events than this at once would move them far.
enum { CACHED_BYTES = 32 * 1024, STREAK = 10, MOST_PAIRED = 256 };

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// A birth or a death.
struct event {
    struct life *life;
    bool is_death;
    uint16_t slot;
    uint64_t time_ns;
    size_t step;   // its place on the clock
    uint64_t kind; // the same for the events whose copies mingle
};

static int by_slot_and_time(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    return a->slot != b->slot         ? ORDER(a->slot, b->slot)
           : a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns)
                                      : ORDER(a->is_death, b->is_death);
}

static int by_kind_and_step(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(a->step, b->step);
}

static GArray *list_events(struct lives *lives)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct event));
    for (struct life *life = lives->items; life < lives->items + lives->count; life++) {
        const struct wire_life *sample = &life->sample;
        struct event birth = {life, false, sample->slot, sample->born_ns, 0, 0};
        struct event death = {life, true, sample->ending_slot, sample->ended_ns, 0, 0};
        g_array_append_val(events, birth);
        if (sample->ended_by)
            g_array_append_val(events, death);
    }
    g_array_sort(events, by_slot_and_time);
    return events;
}

// Births or deaths on one thread, of blocks of about one size and lifetime, with one thread at the
// other end of their lives.
static uint64_t kind_of(const struct event *event, uint64_t thread)
{
    const struct wire_life *sample = &event->life->sample;
    uint64_t size = g_bit_storage(wire_life_usable_bytes(sample));
    uint64_t age = sample->ended_by ? g_bit_storage(sample->ended_ns - sample->born_ns) / 2 : 63;
    uint64_t other = event->is_death ? sample->slot : sample->ending_slot;
    return thread << 32 | other << 16 | size << 8 | age << 1 | event->is_death;
}

// A slot has a new thread after each start and each exit.
static void set_clock(struct lives *lives, struct event *events, size_t count)
{
    lives->clock = g_new(uint64_t, count);
    for (size_t step = 0, thread = 0; step < count; step++) {
        struct event *event = &events[step];
        thread += step > 0 && (event[-1].slot != event->slot ||
                               event[-1].life->sample.born_by == WIRE_STREAM_THREAD_START ||
                               event->life->sample.born_by == WIRE_STREAM_THREAD_START);
        lives->clock[step] = event->time_ns;
        event->step = step;
        event->kind = kind_of(event, thread);
    }
}

// A span that reached further to one side would move bytes in time.
static void set_spans(const struct event *first, const struct event *end)
{
    for (const struct event *event = first; event < end; event++) {
        const struct event *before = event - MIN(event - first, NEIGHBOURS);
        const struct event *after = event + MIN(end - event - 1, NEIGHBOURS);
        size_t reach = MIN(event->step - before->step, after->step - event->step);
        reach = MIN(reach, MOST_STEPS);
        struct span span = {(double)(event->step - reach), (double)(event->step + reach)};
        *(event->is_death ? &event->life->deaths : &event->life->births) = span;
    }
}

static uint64_t time_at(const struct lives *lives, double place)
{
    const uint64_t *times = &lives->clock[(size_t)place];
    double part = place - floor(place);
    return part == 0 ? times[0] : times[0] + (uint64_t)(part * (double)(times[1] - times[0]));
}

// A life that is short beside its span would come out as long as the clock's steps are.
static void keep_short_lifetimes(const struct lives *lives, const struct event *first,
                                 const struct event *end)
{
    uint64_t last_death_ns = 0;
    for (const struct event *event = first; event < end; event++)
        last_death_ns = MAX(last_death_ns, event->life->sample.ended_ns);
    for (const struct event *event = first; event < end; event++) {
        struct life *life = event->life;
        uint64_t span_ns = time_at(lives, life->births.to) - time_at(lives, life->births.from);
        if (life->sample.ended_by && life->sample.ended_ns - life->sample.born_ns < span_ns)
            life->last_death_ns = last_death_ns;
    }
}

// A thread that frees what it has just allocated is not replacing anything.
static bool takes_part(const struct event *event)
{
    const struct life *life = event->life;
    double birth_step = (life->births.from + life->births.to) / 2;
    return life_is_block(life) && life->sample.requested_bytes < CACHED_BYTES &&
           (!event->is_death || life->sample.slot != event->slot ||
            (double)event->step - birth_step > MOST_STEPS);
}

// Each death takes the span of the birth that is as far through the births as it is through the
// deaths.
static void pair_up(const struct event *first, const struct event *end)
{
    size_t births = 0, deaths = 0;
    for (const struct event *event = first; event < end; event++)
        *(event->is_death ? &deaths : &births) += 1;
    for (const struct event *event = first; deaths && event < end; event++)
        event->life->replaces |= !event->is_death;
    const struct event *birth = first - 1;
    for (size_t dead = 0, born = 0; births && first < end; first++) {
        if (!first->is_death)
            continue;
        for (size_t due = (2 * dead++ + 1) * births / (2 * deaths); born <= due; born++)
            while ((++birth)->is_death)
                continue;
        first->life->deaths = birth->life->births;
        first->life->last_death_ns = 0;
        first->life->is_replaced = true;
    }
}

// Between the streaks a thread replaces blocks, as a cache does: see evictions.h.
static void pair_between_streaks(const struct event *first, const struct event *end)
{
    for (const struct event *streak = first, *next = first; streak < end; streak = next) {
        while (next < end && next->is_death == streak->is_death)
            next++;
        if (next - streak >= STREAK) {
            pair_up(first, streak);
            first = next;
        } else if (next - first >= MOST_PAIRED || next == end) {
            pair_up(first, next);
            first = next;
        }
    }
}

static struct event *end_of_kind(struct event *first, const struct event *last)
{
    struct event *end = first;
    while (end < last && end->kind == first->kind)
        end++;
    return end;
}

// Now a kind is a thread and a size.
static void pair_replacements(struct event *events, size_t count)
{
    struct event *last = events;
    for (const struct event *event = events; event < events + count; event++) {
        if (!takes_part(event))
            continue;
        *last = *event;
        last++->kind = event->kind >> 32 << 32 | g_bit_storage(event->life->sample.requested_bytes);
    }
    if (last > events)
        qsort(events, last - events, sizeof *events, by_kind_and_step);
    for (struct event *first = events, *end; first < last; first = end) {
        end = end_of_kind(first, last);
        pair_between_streaks(first, end);
    }
}

void spread(struct lives *lives)
{
    if (!lives->count)
        return;
    g_autoptr(GArray) all = list_events(lives);
    struct event *events = (void *)all->data, *last = events + all->len;
    set_clock(lives, events, all->len);
    g_array_sort(all, by_kind_and_step);
    for (struct event *first = events, *end; first < last; first = end) {
        end = end_of_kind(first, last);
        set_spans(first, end);
        if (!first->is_death)
            keep_short_lifetimes(lives, first, end);
    }
    pair_replacements(events, all->len);
}

static uint64_t time_in(const struct lives *lives, struct span span, double share)
{
    return time_at(lives, span.from + (span.to - span.from) * share);
}

uint64_t spread_birth_ns(const struct lives *lives, const struct life *life, double share)
{
    return life_is_single(life) ? life->sample.born_ns : time_in(lives, life->births, share);
}

uint64_t spread_death_ns(const struct lives *lives, const struct life *life, double share)
{
    const struct wire_life *sample = &life->sample;
    if (life_is_single(life) || !sample->ended_by)
        return sample->ended_ns;
    if (!life->last_death_ns)
        return time_in(lives, life->deaths, share);
    uint64_t time_ns = spread_birth_ns(lives, life, share) + sample->ended_ns - sample->born_ns;
    return MIN(time_ns, life->last_death_ns);
}
