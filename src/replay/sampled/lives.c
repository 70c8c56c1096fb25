#include "replay/sampled/lives.h"

#include "replay/script.h"
#include "wire/less.h"

#include <math.h>
#include <stdlib.h>

_Static_assert((int)SCRIPT_THREADS == WIRE_MAX_SLOTS, "a slot's number is its thread's");

// A replay makes a few million blocks a second. This many keep a backend within half a minute.
static const double MOST_PASSING_BLOCKS = 12e6;

// No thread allocates, or fills, faster than this.
static const float LEAST_NS_PER_BLOCK = 5, MOST_BYTES_PER_NS = 50;

// The steps of a quickly growing block are recorded once a second.
static const uint64_t LONGEST_REALLOC_NS = 1000000000;

// The share of the large live samples that the latest census found resident. The shim looks at a
// block only when it is freed.
static uint8_t resident_parts_at_end(const struct trace *trace)
{
    double large_bytes = 0;
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct wire_sample *sample = &trace->samples.items[i];
        if (sample->requested_bytes >= WIRE_SPARSE_BLOCK_BYTES)
            large_bytes += (double)sample->weight * (double)wire_sample_usable_bytes(sample);
    }
    for (size_t i = trace->surveys.count; large_bytes > 0 && i-- > 0;) {
        const struct wire_survey *survey = &trace->surveys.items[i];
        if (!(survey->flags & WIRE_SURVEY_HAS_CENSUS))
            continue;
        double untouched_bytes = WIRE_CENSUS_WEIGHT * (double)survey->census.untouched_bytes;
        return (uint8_t)round(WIRE_WHOLLY_RESIDENT * fmax(1 - untouched_bytes / large_bytes, 0));
    }
    return WIRE_WHOLLY_RESIDENT;
}

// A sample's weight is right on average over time, but its copies are replayed all at once. No more
// of them can have been alive together than its thread could make while it lived.
static void add(struct lives *lives, struct wire_life sample)
{
    float filled_bytes = (float)sample.requested_bytes * sample.resident / WIRE_WHOLLY_RESIDENT;
    float copy_ns = LEAST_NS_PER_BLOCK + filled_bytes / MOST_BYTES_PER_NS;
    float most_copies = 1 + (float)(sample.ended_ns - sample.born_ns) / copy_ns;
    sample.weight = sample.ended_by ? fminf(sample.weight, most_copies) : sample.weight;
    lives->items[lives->count++] = (struct life){.sample = sample, .weight = sample.weight};
}

static void add_live_samples(struct lives *lives, const struct trace *trace)
{
    uint8_t resident = resident_parts_at_end(trace);
    for (size_t i = 0; i < trace->samples.count; i++) {
        const struct wire_sample *sample = &trace->samples.items[i];
        bool may_be_sparse = sample->requested_bytes >= WIRE_SPARSE_BLOCK_BYTES;
        add(lives, (struct wire_life){
                       .born_ns = sample->time_ns,
                       .requested_bytes = sample->requested_bytes,
                       .weight = sample->weight,
                       .rounding_bytes = sample->rounding_bytes,
                       .slot = sample->slot,
                       .born_by = sample->call,
                       .alignment_log2 = sample->alignment_log2,
                       .resident = may_be_sparse ? resident : WIRE_WHOLLY_RESIDENT,
                   });
    }
}

// The free that raised glibc's mmap threshold bears on all that follows, however long ago it was.
static void add_drift(struct lives *lives, const struct trace *trace)
{
    const struct wire_threshold_drift *drift = &trace->header.drift;
    uint64_t bytes = wire_less(drift->freed_bytes, trace->header.process.page_bytes / 2);
    if (bytes && drift->time_ns <= trace->header.history_horizon_ns)
        add(lives, (struct wire_life){.born_ns = drift->time_ns,
                                      .ended_ns = drift->time_ns,
                                      .requested_bytes = bytes,
                                      .weight = 1,
                                      .born_by = WIRE_STREAM_MALLOC,
                                      .ended_by = WIRE_STREAM_FREE});
}

// The recorded main thread is the worker's, as in a full trace, and takes the shared slot too.
static void settle(struct lives *lives, const struct trace *trace)
{
    unsigned main_slot = WIRE_SHARED_SLOT;
    for (size_t i = 0; i < trace->threads.count; i++)
        if (trace->threads.items[i].tid == trace->header.process.pid)
            main_slot = trace->threads.items[i].slot;
    for (size_t i = 0; i < lives->count; i++) {
        struct wire_life *sample = &lives->items[i].sample;
        sample->slot = sample->slot == main_slot ? 0 : sample->slot;
        sample->ending_slot = sample->ending_slot == main_slot ? 0 : sample->ending_slot;
        sample->ended_ns = sample->ended_by ? MIN(sample->ended_ns, lives->end_ns) : lives->end_ns;
        sample->born_ns = MIN(sample->born_ns, sample->ended_ns);
    }
}

// How little it would be missed: the bytes and the time that one copy takes up.
static double presence(const struct life *life, uint64_t peak_ns)
{
    const struct wire_life *sample = &life->sample;
    if (!life_is_block(life) || !sample->ended_by || life_is_single(life) ||
        (sample->born_ns <= peak_ns && peak_ns <= sample->ended_ns))
        return INFINITY;
    return life_usable_bytes(life) * (double)(sample->ended_ns - sample->born_ns);
}

static int by_falling_presence(const void *left, const void *right, void *peak_ns)
{
    double a = presence(left, *(uint64_t *)peak_ns), b = presence(right, *(uint64_t *)peak_ns);
    return (a < b) - (a > b);
}

static void shed(struct lives *lives, uint64_t peak_ns)
{
    qsort_r(lives->items, lives->count, sizeof *lives->items, by_falling_presence, &peak_ns);
    double blocks = 0;
    for (size_t i = 0; i < lives->count; i++) {
        blocks += isinf(presence(&lives->items[i], peak_ns)) ? 0 : lives->items[i].weight;
        if (blocks > MOST_PASSING_BLOCKS) {
            lives->count = i;
            lives->is_shed = true;
        }
    }
}

static int by_birth(const void *left, const void *right)
{
    const struct wire_life *a = left, *b = right;
    return a->born_ns != b->born_ns ? (a->born_ns > b->born_ns) - (a->born_ns < b->born_ns)
                                    : (a->seal > b->seal) - (a->seal < b->seal);
}

// The first life from here on that is born at this time or later.
static struct life *find_birth(struct life *first, struct life *end, uint64_t time_ns)
{
    while (first < end) {
        struct life *middle = first + (end - first) / 2;
        if (middle->sample.born_ns < time_ns)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

// Unlike a free and a malloc, a realloc may move no page, and raises none of glibc's thresholds.
static void link_reallocs(struct lives *lives)
{
    struct life *end = lives->items + lives->count;
    for (struct life *old = lives->items; old < end; old++) {
        if (old->sample.ended_by != WIRE_STREAM_REALLOC_FROM || !life_is_single(old))
            continue;
        for (struct life *new = find_birth(old + 1, end, old->sample.ended_ns);
             new < end &&new->sample.born_ns < old->sample.ended_ns + LONGEST_REALLOC_NS; new ++) {
            if (new->sample.born_by != WIRE_STREAM_REALLOC_TO || new->is_successor ||
                new->sample.slot != old->sample.ending_slot || !life_is_single(new))
                continue;
            old->successor = new;
            old->sample.ended_ns = new->sample.born_ns;
            old->weight = new->weight = 1;
            new->is_successor = true;
            break;
        }
    }
}

struct lives *lives_gather(const struct trace *trace)
{
    struct lives *lives = g_new0(struct lives, 1);
    lives->items = g_new(struct life, trace->history.count + trace->samples.count + 1);
    lives->end_ns = trace->duration_ns;
    for (size_t i = 0; i < trace->history.count; i++)
        add(lives, trace->history.items[i]);
    add_live_samples(lives, trace);
    add_drift(lives, trace);
    settle(lives, trace);
    shed(lives, trace->header.peak_live_time_ns);
    qsort(lives->items, lives->count, sizeof *lives->items, by_birth);
    link_reallocs(lives);
    return lives;
}

void lives_free(struct lives *lives)
{
    if (!lives)
        return;
    g_free(lives->items);
    g_free(lives->clock);
    g_free(lives);
}
