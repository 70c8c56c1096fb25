// The parts of model_of_process(). It first takes a look, which `pack` can keep, and the model is
// filled from that alone.
#pragma once

#include "model/open.h"
#include "proc/glibc/walk.h"
#include "trace/look.h"
#include "wire/format.h"

struct model_source {
    struct wire_header header;
    struct trace_look look;
};

// allocator.c
void look_at_allocator(const struct process *process, struct wire_backend *backend,
                       struct trace_look *look);

// heap.c. Returns glibc's heaps, as an array of struct glibc_heap that may be empty.
GArray *look_at_heap(const struct process *process, struct model_request request,
                     struct wire_backend *backend, struct trace_look *look);

// mappings.c
void look_at_mappings(const struct process *process, const GArray *heaps, struct trace_look *look);

// fill.c. The model takes copies.
struct model *model_of_look(const struct wire_header *header, const struct trace_look *look);
