// Whether the census is on, and whether a block lies in one of its windows. Any thread may ask.
#pragma once

#include "wire/census.h"
#include "wire/order.h"

#include <stdbool.h>

// Multiplying by 2^64 / period maps each period onto the whole range of a word, so the overflow
// does the work of a division. The margin covers a chunk header and the rounding of the scale.
#define CENSUS_SCALE (UINT64_MAX / WIRE_CENSUS_PERIOD_BYTES + 1)
enum { CENSUS_MARGIN_BYTES = 64 };

// -CENSUS_SCALE, or 0 when there is no census.
extern uint64_t census_scale __attribute__((visibility("hidden")));

// From an address up to the start of the next window, on that scale.
static inline uint64_t census_distance(uintptr_t address)
{
    return address * census_scale;
}

// A block of this size, up to half a period, lies wholly past the previous window if the distance
// from its end is less than this.
static inline uint64_t census_clearance(uint64_t usable_bytes)
{
    return -(usable_bytes + WIRE_WINDOW_BYTES + CENSUS_MARGIN_BYTES) * CENSUS_SCALE;
}

// True for every block that overlaps a window, and for a few beside one.
static inline bool census_concerns(uintptr_t address, uint64_t usable_bytes)
{
    return usable_bytes > WIRE_CENSUS_PERIOD_BYTES / 2 ||
           census_distance(address + usable_bytes) >= census_clearance(usable_bytes);
}

static inline bool census_is_on(void)
{
    return load_relaxed(&census_scale) != 0;
}

void census_start(void);

// For good: the blocks that it misses from now on cannot be made up for.
void census_stop(void);

// Between two traces.
void census_reset(void);
