// How a rule gets its cures from the allocator's table.
#pragma once

#include "findings/finding.h"

// Adds the cures for an ailment, priced from `bytes`, which are not observed if it costs time.
void advise(struct finding *finding, const struct analysis *analysis, enum ailment ailment,
            struct figure bytes);

// The same for one row, which may be another allocator's.
void advise_row(struct finding *finding, const struct analysis *analysis,
                const struct cure_row *row, struct figure bytes);

// For pages that are given back too eagerly, by whoever does so.
void advise_keeping_pages(struct finding *finding, const struct analysis *analysis);

// Who that is: "the program", or the allocator's name. And where: " inside free", or "".
const char *releaser_name(const struct analysis *analysis);
const char *releaser_place(const struct analysis *analysis);
