// The sampled blocks that are alive, by address. Lock-free; any thread may add or take one, but
// only the thread that holds a block asks about its address.
//
//      a live sample is sealed, and its entry in the filter > 0
#pragma once

#include "wire/order.h"
#include "wire/samples.h"

#include <stdbool.h>

enum { SAMPLE_FILTER_BITS = 19, SAMPLE_FILTER_ENTRIES = 1 << SAMPLE_FILTER_BITS };

// Counts the samples in each 104 bytes of address space, modulo 52 MiB. Neighbours in the heap are
// neighbours here, so the filter costs one cache line for each 6.5 KiB that the program is using.
// The period is in the golden ratio to 32 MiB: glibc's arenas and mimalloc's segments start at
// multiples of that, and with a power of two they would all share the same few entries.
extern uint8_t sample_filter[SAMPLE_FILTER_ENTRIES] __attribute__((visibility("hidden")));

static inline uint8_t *sample_filter_entry(uintptr_t address)
{
    const uint64_t golden_fraction = 0x9e3779b97f4a7c15;
    return &sample_filter[address * (golden_fraction / (32 << 20)) >> (64 - SAMPLE_FILTER_BITS)];
}

static inline bool live_samples_may_hold(uintptr_t address)
{
    return *sample_filter_entry(address) != 0;
}

// False if there is no room.
bool live_samples_add(const struct wire_sample *sample);

// Removes the sample at this address, if there is one, and copies it out.
bool live_samples_take(uintptr_t address, struct wire_sample *sample);

uint32_t live_samples_count(void);

// In a fork child, whose section is empty again.
void live_samples_reset(void);
