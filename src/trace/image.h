// An image: a trace's header and the records in use, side by side in memory and not yet checked
// beyond the header. It has today's layout of a trace file, and is the payload of a snapshot chunk.
#pragma once

#include "trace/file.h"
#include "trace/layout.h"

typedef struct trace_image {
    struct wire_header header;  // checked; its offsets are into `bytes`, its version the file's
    struct trace_layout stored; // of the file, whose chunks have records of the same sizes
    GBytes *bytes;
} TraceImage;

#define TRACE_SECTION_BIT(id) (UINT64_C(1) << (id))
#define TRACE_ALL_SECTIONS (TRACE_SECTION_BIT(WIRE_SECTIONS) - 1)

// Copies some sections of a file that the shim wrote, or is writing. The others come out empty.
struct trace_image *trace_image_copy(const struct trace_file *file, uint64_t sections,
                                     GError **error);

struct trace_image *trace_image_from_snapshot(GBytes *snapshot, const char *path, GError **error);

void trace_image_free(struct trace_image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceImage, trace_image_free)

// The first of header.sections[id].count records, each of trace_record_bytes(id).
const void *trace_image_records(const struct trace_image *image, enum wire_section_id id);
