// The parts of model_of_process(). Each reads model->inspected, and adds to the one survey.
#pragma once

#include "model/model.h"
#include "proc/glibc_heaps.h"

void fill_allocator(struct model *model);

// `heaps` is NULL unless the allocator is glibc.
void fill_mappings(struct model *model, const struct glibc_heaps *heaps);

void fill_arenas(struct model *model, const struct glibc_heaps *heaps);
