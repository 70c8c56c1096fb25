// Keeps the page census of wire/census.h. Any thread may count a block.
#pragma once

#include "shim/pages/census_windows.h"

// `sign` is +1 for an allocation and -1 for a free.
void census_count(uintptr_t address, uint64_t usable_bytes, int sign);

// The same outside BOOKKEEPING, for a block of at most half a period. False, with nothing changed,
// if the window needs room in the trace, or if a detach could take the trace away meanwhile.
bool census_count_at_once(uintptr_t address, uint64_t usable_bytes, int sign);

// For an attach: adds the older blocks of one window.
void census_inherit(uint64_t number, uint64_t word);

uint64_t census_window(uint64_t number);

// In a fork child, after its leaves were copied, and for an attach.
void census_reindex(void);
