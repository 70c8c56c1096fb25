// Names for the program's own mappings: by the function that made them, and as a known pool.
#pragma once

#include "analysis/mappings.h"

struct mapping_caller {
    char *label;        // "the InnoDB buffer pool: buf_pool_t::allocate_chunk via buf_chunk_init"
    bool is_pool;       // the one that src/programs knows of this program
    struct mapping sum; // with the largest of its sites
};

// Of struct mapping_caller: the mappings summed by kind and name, the most resident first.
GArray *mapping_callers(const struct model *model, const GArray *mappings);
