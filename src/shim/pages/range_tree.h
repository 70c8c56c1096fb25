// The ranges section as an ordered set. Its records are in no order, so that a change moves none of
// the others; a private search tree orders them. Each call takes time in the logarithm of their
// number. Only for the thread that holds the map (ranges.h).
//
//      no two ranges overlap, and a record that is not in the tree is all zeros
#pragma once

#include "wire/census.h"

#include <stdbool.h>

// The first range that ends above an address, or NULL.
const struct wire_range *range_tree_above(uint64_t address);

// False if there is no room.
bool range_tree_add(struct wire_range range);

// Takes what range_tree_above gave.
void range_tree_remove(const struct wire_range *range);

// Builds the tree again from the records.
void range_tree_reindex(void);
