// Keeps the map of private memory in wire/census.h. Any thread may call these, also in a signal
// handler or under the allocator's locks: a change that finds the map busy joins a queue, which
// the next thread to get in works off. Tell of an unmap before the call and of a map after it.
//
//      ranges that touch differ in more than their addresses
//      ranges_version is odd only within one change, by the thread that holds the map
#pragma once

#include "wire/census.h"

#include <stdbool.h>

void ranges_put(struct wire_range range);
void ranges_map(uint64_t start, uint64_t end, enum wire_owner owner, bool accessible,
                unsigned arena);
void ranges_unmap(uint64_t start, uint64_t end);

// These change the ranges that exist between start and end.
void ranges_protect(uint64_t start, uint64_t end, int protection);
void ranges_label(uint64_t start, uint64_t end, unsigned arena);

// Between these two the map is up to date and still. The first fails if it stays busy.
bool ranges_hold(unsigned yields);
void ranges_release(void);

// The first range that ends above an address. Only while the map is held.
bool ranges_next(uint64_t address, struct wire_range *range);

// In a fork child, and for an attach: builds the index again. Drops the lock, and whatever vanished
// threads were queueing.
void ranges_reindex(void);

// Between two traces: drops the queue.
void ranges_reset(void);
