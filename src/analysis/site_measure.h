// The figures by which call stacks can be weighed, in a flame graph or a table.
#pragma once

#include "analysis/sites.h"

struct site_measure {
    const char *name;  // as --measure takes it
    const char *field; // as a column, and in JSON
    size_t offset;     // of its figure in struct site_usage
};

enum { SITE_MEASURES = 4 };
extern const struct site_measure site_measures[SITE_MEASURES];

// NULL for an unknown name.
const struct site_measure *site_measure_by_name(const char *name);

struct figure site_measure_of(const struct site_measure *measure, const struct site_usage *usage);
