// A report's tables as CSV (RFC 4180), one table a file. What was not observed is an empty cell,
// and no text from the trace can become a spreadsheet's formula.
#pragma once

#include "report/report.h"

#include <stdio.h>

struct csv;

struct csv_table {
    const char *name;
    void (*write)(struct csv *csv, const struct report *report);
};

// Ends with an entry that has no name. The first is the default.
extern const struct csv_table csv_tables[];

void csv_write(FILE *out, const struct report *report, const struct csv_table *table);
