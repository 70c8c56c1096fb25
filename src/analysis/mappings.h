// The program's own mappings and its stacks, by the call site that made them.
#pragma once

#include "analysis/ledger.h"

// All of one kind from one site. Site 0 stands for those with no stack, and for the smallest sites.
struct mapping {
    size_t site; // for symbols_of_site(), whose first frame called mmap
    enum wire_mapping_kind kind;
    double ranges;                // mappings that touch count as one
    double mapped_bytes;          // less what is only reserved
    struct figure resident_bytes; // a bound for shared memory
};

// Of struct mapping, the most resident first. Empty if the ledger is NULL, or its survey has none.
GArray *mappings_at(const struct ledger *ledger);

// The same, of how much those of an owner grew. Pages that were touched in mappings which were
// already there are left out.
GArray *mappings_grown(const struct ledger *before, const struct ledger *after,
                       enum wire_owner owner);

// For sorting: the most resident first.
int mapping_order(const void *a, const void *b);

void mapping_add(struct mapping *sum, const struct mapping *part);

// The sum of some mappings, as that of site 0.
struct mapping mappings_total(const GArray *mappings);

// The size of all of an owner's.
double mappings_mapped_bytes(const struct model_survey *survey, enum wire_owner owner);

// At least this many threads had finished and were never joined, so that their stacks stayed.
double mappings_unjoined_threads(const struct model *model, const struct ledger *ledger);
