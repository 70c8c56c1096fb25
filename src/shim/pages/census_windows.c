#include "shim/pages/census_windows.h"

#include "shim/backends/backend.h"
#include "shim/base/sections.h"
#include "shim/base/settings.h"

uint64_t census_scale;

void census_start(void)
{
    if (settings.sample_bytes && backend.owns[ENTRY_USABLE_SIZE])
        census_scale = -CENSUS_SCALE;
    else
        note_limit(WIRE_LIMIT_NO_CENSUS, 0);
}

void census_stop(void)
{
    if (__atomic_exchange_n(&census_scale, 0, __ATOMIC_RELAXED))
        note_limit(WIRE_LIMIT_NO_CENSUS, 0);
}

void census_reset(void)
{
    store_relaxed(&census_scale, 0);
}
