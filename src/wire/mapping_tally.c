#include "wire/mapping_tally.h"

#include <stddef.h>

enum { PLACES = sizeof((struct wire_mapping_tally){0}).by_site / sizeof(struct wire_mapping_sum) };
enum { PROBES = 16 };

struct wire_mapping_sum *wire_mapping_tally_of(struct wire_mapping_tally *tally,
                                               const struct wire_range *range)
{
    for (unsigned probe = 0; probe < PROBES && range->site != WIRE_UNKNOWN_SITE; probe++) {
        struct wire_mapping_sum *sum = &tally->by_site[(range->site * 37U + probe) % PLACES];
        if (!sum->kind)
            *sum = (struct wire_mapping_sum){.site = range->site, .kind = range->kind};
        if (sum->site == range->site && sum->kind == range->kind)
            return sum;
    }
    return &tally->others[range->kind];
}

// A pool that is not yet touched ranks above small change, so that it is listed before it fills.
static uint64_t weight_of(const struct wire_mapping_sum *sum)
{
    enum { UNTOUCHED_PARTS = 1024 };
    return sum->kind == WIRE_MAPPING_SHARED
               ? sum->mapped_bytes
               : sum->resident_bytes + sum->mapped_bytes / UNTOUCHED_PARTS;
}

static struct wire_mapping_sum *find_largest(struct wire_mapping_tally *tally)
{
    struct wire_mapping_sum *largest = NULL;
    for (struct wire_mapping_sum *sum = tally->by_site; sum < tally->by_site + PLACES; sum++)
        if (sum->kind && (!largest || weight_of(sum) > weight_of(largest)))
            largest = sum;
    return largest;
}

void wire_mapping_tally_finish(struct wire_mapping_tally *tally,
                               struct wire_mapping_sum list[WIRE_SURVEY_MAPPINGS])
{
    unsigned count = 0;
    for (struct wire_mapping_sum *sum;
         count < WIRE_SURVEY_MAPPINGS - WIRE_MAPPING_KINDS && (sum = find_largest(tally));
         *sum = (struct wire_mapping_sum){0})
        list[count++] = *sum;
    for (const struct wire_mapping_sum *sum = tally->by_site; sum < tally->by_site + PLACES;
         sum++) {
        tally->others[sum->kind].mapped_bytes += sum->mapped_bytes;
        tally->others[sum->kind].resident_bytes += sum->resident_bytes;
        tally->others[sum->kind].ranges += sum->ranges;
    }
    for (unsigned kind = 0; kind < WIRE_MAPPING_KINDS; kind++) {
        tally->others[kind].kind = kind;
        if (tally->others[kind].mapped_bytes)
            list[count++] = tally->others[kind];
    }
}
