// The parts of a trace in today's layout, wherever they are: in the shim's sections, in chunks, or
// in the live trace that a packed one follows. Reading checks them, and packing writes them again.
#pragma once

#include "trace/image.h"

typedef struct trace_parts {
    struct trace_image *image;
    GBytes *ticks, *surveys, *symbols, *look; // each NULL if there is no such chunk
    struct trace_file *live; // where the image came from, unless that was a snapshot
    enum trace_state state;
    uint64_t event_chunks, cut_bytes;
} TraceParts;

struct trace_parts *trace_parts_load(const struct trace_file *file, GError **error);
void trace_parts_free(struct trace_parts *parts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceParts, trace_parts_free)
