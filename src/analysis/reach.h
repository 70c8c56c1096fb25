// How much of the free memory each way of giving it back gets at.
#pragma once

#include "analysis/causes.h"

// For a reach from REACH_FREE_PAGES on. `moment` is one of analysis->causes.
struct figure reach_bytes(const struct analysis *analysis, const struct causes *moment,
                          enum cure_reach reach);

// Whether blocks that glibc would map at first are most of what the arenas' peaks add up to.
bool reach_large_blocks_fill_arenas(const struct analysis *analysis);
