// The data behind a report's charts, apart from the flame graph. Each function adds one member.
#pragma once

#include "analysis/analysis.h"
#include "output/json/fields.h"

// `judged` is the ledger to show first, or NULL.
void html_put_timeline(json_object *root, const struct analysis *analysis,
                       const struct ledger *judged);
void html_put_size_classes(json_object *root, const struct analysis *analysis);
void html_put_lifetimes(json_object *root, const struct lifetimes *lifetimes);
void html_put_arenas(json_object *root, const struct arenas *arenas);
void html_put_kernel(json_object *root, const struct kernel_analysis *kernel);
