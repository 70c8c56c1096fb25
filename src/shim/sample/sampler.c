#include "shim/sample/sampler.h"

#include "shim/backends/glibc_chunk.h"
#include "shim/base/clock.h"
#include "shim/base/system.h"
#include "shim/sample/history.h"
#include "shim/sample/live_samples.h"
#include "shim/sample/poisson.h"
#include "shim/sample/sample_budget.h"
#include "shim/sample/sites.h"
#include "wire/less.h"

// Threads name themselves after they start, and pools rename them.
enum { SAMPLES_PER_NAME = 64 };

PER_THREAD struct sampler sampler;

void sampler_start_thread(uint64_t seed)
{
    sampler = (struct sampler){.random = seed};
}

static void draw_gap(uint64_t interval)
{
    sampler.interval = interval;
    sampler.bytes_to_sample = interval ? poisson_gap(&sampler.random, interval) : INT64_MAX;
}

void sampler_follow_interval(void)
{
    uint64_t interval = load_relaxed(&trace.header->sample_bytes);
    if (interval != sampler.interval || !interval || sampler.bytes_to_sample < 0)
        draw_gap(interval);
}

static double add_real(double *place, double amount)
{
    double seen, sum;
    __atomic_load(place, &seen, __ATOMIC_RELAXED);
    do
        sum = seen + amount;
    while (
        !__atomic_compare_exchange(place, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return sum;
}

static struct wire_estimate add_estimate(struct wire_estimate *place, struct wire_estimate amount,
                                         int sign)
{
    return (struct wire_estimate){add_real(&place->sum, sign * amount.sum),
                                  add_real(&place->variance, sign * amount.variance)};
}

// What one sample says of a total, when each block counts for `value`.
static struct wire_estimate estimate_of(const struct wire_sample *sample, double value)
{
    double weight = sample->weight;
    return (struct wire_estimate){weight * value, weight * (weight - 1) * value * value};
}

// Two threads that set a peak at once leave either one's, and both are nearly the same.
static void add_live(struct wire_estimate *live, struct wire_estimate *peak,
                     struct wire_estimate bytes, int sign)
{
    struct wire_estimate now = add_estimate(live, bytes, sign);
    if (now.sum > peak->sum)
        *peak = now;
}

static void count_live(const struct wire_sample *sample, int sign)
{
    struct wire_estimate bytes = estimate_of(sample, (double)wire_sample_usable_bytes(sample));
    struct wire_site *site = &trace.sites[sample->site];
    add_live(&site->live_bytes, &site->peak_live_bytes, bytes, sign);
    history_count_live(sample, sign);
    if (sample->arena != WIRE_NO_ARENA) {
        struct wire_arena *arena = &trace.arenas[sample->arena];
        add_live(&arena->live_bytes, &arena->peak_live_bytes, bytes, sign);
        if (sample->requested_bytes < GLIBC_FIRST_MMAP_THRESHOLD)
            add_live(&arena->small_live_bytes, &arena->small_peak_bytes, bytes, sign);
    }
}

static void widen_sizes(struct wire_site *site, const struct wire_sample *sample, bool is_first)
{
    if (is_first || sample->requested_bytes < site->min_requested_bytes)
        site->min_requested_bytes = sample->requested_bytes;
    raise_shared(&site->max_requested_bytes, sample->requested_bytes);
}

static void count_allocation(const struct wire_sample *sample)
{
    struct wire_site *site = &trace.sites[sample->site];
    bool is_first = add_shared(&site->samples, 1) == 1;
    if (is_first)
        site->first_time_ns = sample->time_ns;
    widen_sizes(site, sample, is_first && !site->inherited_blocks);
    raise_shared(&site->max_alignment, (uint64_t)1 << sample->alignment_log2);
    site->last_time_ns = sample->time_ns;
    add_estimate(&site->allocated_bytes,
                 estimate_of(sample, (double)wire_sample_usable_bytes(sample)), +1);
    add_real(&site->allocated_blocks, sample->weight);
    add_real(&site->requested_bytes, (double)sample->weight * (double)sample->requested_bytes);
    add_shared(&trace.header->samples_taken, 1);
}

static void log_sample(enum wire_event_type type, const struct wire_sample *sample, uint64_t now_ns)
{
    thread_log(&(struct wire_event){
        .type = type,
        .time_ns = now_ns,
        .address = sample->address,
        .block = {sample->requested_bytes, now_ns - sample->time_ns, sample->site, sample->weight},
    });
}

// A block that went back through the allocator's own API, such as sdallocx, left its sample. So did
// an inherited one that another thread freed during the fork.
static void drop_stale(const struct wire_sample *sample)
{
    if (sample->time_ns)
        note_limit(WIRE_LIMIT_UNSEEN_FREES, 0);
    sampler_retire(sample, clock_ns());
}

void sampler_take(uintptr_t address, uint64_t requested_bytes, uint64_t usable_bytes,
                  unsigned arena, enum wire_stream_type call, unsigned alignment_log2)
{
    struct wire_sample sample;
    if (live_samples_may_hold(address) && live_samples_take(address, &sample))
        drop_stale(&sample);
    if (!sampler.interval || !section_extend(WIRE_SITES, 1))
        return;

    uint64_t rounding_bytes = wire_less(usable_bytes, requested_bytes);
    unsigned site = sites_find_current();
    sample = (struct wire_sample){
        .address = address,
        .requested_bytes = requested_bytes,
        .time_ns = clock_ns(),
        .weight = (float)poisson_weight(usable_bytes, sampler.interval),
        .rounding_bytes = rounding_bytes < UINT32_MAX ? rounding_bytes : UINT32_MAX,
        .tid = self.tid,
        .site = site,
        .arena = arena,
        .slot = self.slot - trace.slots,
        .call = call,
        .alignment_log2 = alignment_log2,
    };
    count_allocation(&sample);
    if (live_samples_add(&sample))
        count_live(&sample, +1);
    log_sample(WIRE_EVENT_ALLOCATION, &sample, sample.time_ns);
    sample_budget_charge(trace.sites[site].frame_count);
    if (sampler.samples++ % SAMPLES_PER_NAME == 0)
        thread_read_name();
}

static void count_lifetime(const struct wire_sample *sample, uint64_t lifetime_ns)
{
    uint64_t usable_bytes = wire_sample_usable_bytes(sample);
    double bytes = (double)sample->weight * (double)usable_bytes;
    unsigned bucket = wire_lifetime_bucket(lifetime_ns);
    struct wire_site *site = &trace.sites[sample->site];
    add_real(&site->freed_bytes, bytes);
    add_real(&site->freed_blocks[wire_lifetime_decade(bucket)], sample->weight);
    if (sample->tid != self.tid)
        add_real(&site->freed_elsewhere_bytes, bytes);
    if (!section_extend(WIRE_LIFETIMES, 1))
        return;
    add_estimate(&trace.lifetimes->blocks[bucket], estimate_of(sample, 1), +1);
    add_real(&trace.lifetimes->bytes[bucket], bytes);
    add_real(&trace.lifetimes->blocks_by_size[wire_size_group(usable_bytes)][bucket],
             sample->weight);
}

void sampler_retire(const struct wire_sample *sample, uint64_t now_ns)
{
    count_live(sample, -1);
    if (sample->time_ns)
        count_lifetime(sample, now_ns - sample->time_ns);
    log_sample(WIRE_EVENT_FREE, sample, now_ns);
}

void sampler_inherit(struct wire_sample sample)
{
    sample.time_ns = 0;
    sample.slot = WIRE_SHARED_SLOT;
    if (sample.site >= section_count(WIRE_SITES))
        sample.site = WIRE_UNKNOWN_SITE;
    if (sample.arena >= section_count(WIRE_ARENAS))
        sample.arena = WIRE_NO_ARENA;
    if (!section_extend(WIRE_SITES, 1) || !live_samples_add(&sample))
        return;
    count_live(&sample, +1);
    struct wire_site *site = &trace.sites[sample.site];
    widen_sizes(site, &sample, !site->inherited_blocks);
    site->inherited_blocks += sample.weight;
    site->inherited_bytes += (double)sample.weight * (double)wire_sample_usable_bytes(&sample);
    site->inherited_requested_bytes += (double)sample.weight * (double)sample.requested_bytes;
}
