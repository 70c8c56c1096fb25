// Sums the program's own ranges by call site, for a survey. It allocates nothing.
#pragma once

#include "wire/timeline.h"

// All zeros when empty. Sites that find no place count as site 0.
struct wire_mapping_tally {
    struct wire_mapping_sum by_site[256];
    struct wire_mapping_sum others[WIRE_MAPPING_KINDS];
};

// The sum that a range belongs to. Its kind must be one of the program's.
struct wire_mapping_sum *wire_mapping_tally_of(struct wire_mapping_tally *tally,
                                               const struct wire_range *range);

// Moves the sums into a survey's empty list.
void wire_mapping_tally_finish(struct wire_mapping_tally *tally,
                               struct wire_mapping_sum list[WIRE_SURVEY_MAPPINGS]);
