#include "shim/process/seed.h"

#include "shim/backends/backend.h"
#include "shim/base/sections.h"
#include "shim/measure/arenas.h"
#include "shim/pages/census.h"
#include "shim/pages/ranges.h"
#include "shim/sample/sampler.h"

#define WITHIN(count, array) ((count) < LENGTH_OF(array) ? (count) : LENGTH_OF(array))

void seed_ranges(const struct wire_seed *seed)
{
    for (size_t i = 0; i < WITHIN(seed->range_count, seed->ranges); i++)
        ranges_put(seed->ranges[i]);
    if (seed->range_count > LENGTH_OF(seed->ranges))
        note_limit(WIRE_LIMIT_RANGES_LOST, 0);
    struct extent own = lookup_extent(lookup_shim(), PF_W);
    ranges_unmap(page_floor(own.start), page_ceiling(own.end));
    arenas_reset(seed->break_start);
}

static void seed_arenas(const struct wire_seed *seed)
{
    size_t count = WITHIN(seed->arena_count, seed->arena_addresses);
    if (section_extend(WIRE_ARENAS, count))
        for (size_t i = 0; i < count; i++)
            trace.arenas[i].address = seed->arena_addresses[i];
    trace.header->drift = seed->drift;
}

static void seed_census(const struct wire_seed *seed)
{
    census_start();
    if (seed->window_count > LENGTH_OF(seed->windows))
        census_stop();
    for (size_t i = 0; i < WITHIN(seed->window_count, seed->windows) && census_is_on(); i++)
        census_inherit(seed->windows[i].number, seed->windows[i].word);
}

static void seed_samples(const struct wire_seed *seed)
{
    for (size_t i = 0; i < WITHIN(seed->sample_count, seed->samples); i++) {
        const struct wire_older_sample *older = &seed->samples[i];
        sampler_inherit((struct wire_sample){.address = older->address,
                                             .requested_bytes = older->usable_bytes,
                                             .weight = older->weight,
                                             .site = WIRE_OLDER_SITE,
                                             .call = WIRE_STREAM_MALLOC,
                                             .arena = older->arena});
    }
}

static enum wire_older_blocks count_blocks(const struct wire_seed *seed)
{
    if (!section_extend(WIRE_INHERITED, WIRE_SIZE_CLASSES))
        return WIRE_OLDER_UNCOUNTED;
    if (seed->is_walked) {
        memcpy(trace.inherited, seed->live, sizeof seed->live);
        return WIRE_OLDER_WALKED;
    }
    uint64_t bytes;
    if (!backend.traits.live_bytes || !backend.traits.live_bytes(backend.object, &bytes))
        return WIRE_OLDER_UNCOUNTED;
    trace.inherited[0].usable_bytes = bytes;
    return WIRE_OLDER_STATED;
}

enum wire_older_blocks seed_blocks(const struct wire_seed *seed)
{
    struct wire_header *header = trace.header;
    section_extend(WIRE_SITES, WIRE_OLDER_SITE + 1);
    enum wire_older_blocks older = count_blocks(seed);
    for (uint32_t i = 0; i < section_count(WIRE_INHERITED); i++)
        header->live_bytes += (int64_t)trace.inherited[i].usable_bytes;
    header->peak_live_bytes = header->live_bytes;
    if (older == WIRE_OLDER_WALKED) {
        seed_arenas(seed);
        seed_census(seed);
        seed_samples(seed);
    }
    return older;
}
