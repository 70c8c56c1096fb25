#include "analysis/owners.h"

// A scan takes time, and counts pages that only map the kernel's zero page, so it can find more
// than RSS holds. Every owner gives up its share of the excess, but all of it may be any one's.
static void remove_excess(struct figure *owned, double found, double anon_bytes)
{
    double before = 0;
    for (struct figure *its = owned; its < owned + WIRE_OWNERS; its++) {
        double bytes = its->value, least = fmax(bytes - (found - anon_bytes), 0);
        double kept =
            round((before + bytes) / found * anon_bytes) - round(before / found * anon_bytes);
        *its = (struct figure){kept, fmax(fmin(bytes, anon_bytes) - kept, kept - least)};
        before += bytes;
    }
}

// What the scan did not find may lie in the ranges that it skipped. The allocator comes last, so
// that it is not blamed for what may be the program's, but a blind survey first gives it the live
// blocks. Such a survey skipped every range, so what the others cannot hold is an owner's own.
static void place_the_rest(const struct model_survey *survey, struct figure *owned, double rest)
{
    static const enum wire_owner ORDER[] = {WIRE_OWNER_STATIC, WIRE_OWNER_STACK, WIRE_OWNER_PROGRAM,
                                            WIRE_OWNER_ALLOCATOR};
    double most[WIRE_OWNERS], room = 0;
    for (unsigned owner = 0; owner < WIRE_OWNERS; owner++)
        room += most[owner] = fmin((double)survey->skipped_bytes[owner], rest);
    double live = survey->is_blind ? (double)survey->tick.live_bytes : 0;
    double reserved = CLAMP(live, 0, most[WIRE_OWNER_ALLOCATOR]), left = rest - reserved;
    for (const enum wire_owner *owner = ORDER; owner < ORDER + WIRE_OWNERS; owner++) {
        left += *owner == WIRE_OWNER_ALLOCATOR ? reserved : 0;
        double bytes = fmin(most[*owner], left);
        double least = survey->is_blind && room >= rest ? fmax(rest - (room - most[*owner]), 0) : 0;
        owned[*owner].value += bytes;
        owned[*owner].error = fmax(most[*owner] - bytes, bytes - least);
        left -= bytes;
    }
}

void owners_measure(const struct model_survey *survey, double anon_bytes,
                    struct figure owned[WIRE_OWNERS])
{
    double found = 0;
    bool met_ranges = false;
    for (unsigned owner = 0; owner < WIRE_OWNERS; owner++) {
        owned[owner] = figure_exact(fmin((double)survey->resident_bytes[owner], MODEL_MOST_BYTES));
        found += owned[owner].value;
        met_ranges |= survey->resident_bytes[owner] || survey->skipped_bytes[owner];
    }
    for (unsigned owner = 0; owner < WIRE_OWNERS && !met_ranges; owner++)
        owned[owner] = NOT_OBSERVED;
    if (found > anon_bytes)
        remove_excess(owned, found, anon_bytes);
    else if (met_ranges)
        place_the_rest(survey, owned, anon_bytes - found);
}
