// Version 1's layout, frozen: nothing here ever changes. The assertions hold today's structs to
// what trace/layout.c can convert, which is a record, or a part of the header, that grew at its
// end.
#pragma once

#include "wire/format.h"

enum {
    V1_HEADER_BYTES = 8520,
    V1_TICK_FLAGS = 0x7,
    V1_SURVEY_FLAGS = 0x1f,
};

// X(the member of today's header, or the first of a run of them; its offset; its bytes)
#define V1_HEADER_TABLE(X) \
    X(magic, 0, 320)       \
    X(sections, 320, 576)  \
    X(limits, 896, 384)    \
    X(process, 1280, 2952) \
    X(backend, 4232, 296)  \
    X(drift, 4528, 48)     \
    X(kernel, 4576, 3944)

// X(section, its record's bytes)
#define V1_SECTION_TABLE(X) \
    X(INHERITED, 40)        \
    X(TICKS, 192)           \
    X(SURVEYS, 2680)        \
    X(MARKS, 64)            \
    X(RELEASES, 48)         \
    X(LIFETIMES, 5200)      \
    X(ARENAS, 48)           \
    X(MODULES, 512)         \
    X(SITES, 256)           \
    X(FRAMES, 8)            \
    X(SAMPLES, 48)          \
    X(RANGES, 24)           \
    X(CENSUS, 4096)         \
    X(SLOTS, 28672)         \
    X(STREAMS, 16) /* that a reader needs */

#define V1_KEEPS(type, last_field, offset)                        \
    _Static_assert(offsetof(struct type, last_field) == (offset), \
                   "add a field at the end of " #type ", or in its reserved words")

V1_KEEPS(wire_header, control, 64);
V1_KEEPS(wire_header, longest_pause_ns, 232);
V1_KEEPS(wire_process, settings, 1928);
V1_KEEPS(wire_backend, path, 40);
V1_KEEPS(wire_threshold_drift, heap_peak_bytes, 40);
V1_KEEPS(wire_kernel_totals, stall_ns, 3936);
V1_KEEPS(wire_tick, refaulted_bytes, 184);
V1_KEEPS(wire_survey, arenas, sizeof(struct wire_tick) + 440);
V1_KEEPS(wire_mark, label, 20);
V1_KEEPS(wire_release_point, readvised_bytes, 40);
V1_KEEPS(wire_lifetimes, blocks_by_size, 624);
V1_KEEPS(wire_arena, peak_live_bytes, 32);
V1_KEEPS(wire_module, path, 72);
V1_KEEPS(wire_site, freed_blocks, 128);
V1_KEEPS(wire_sample, arena, 46);
V1_KEEPS(wire_range, accessible, 19);
V1_KEEPS(wire_slot, small, 5184); // where its reserved words began; layout.c moves the ring

// Records that stand in an array inside another cannot grow.
_Static_assert(sizeof(struct wire_section) == 24 && sizeof(struct wire_limit) == 16 &&
                   sizeof(struct wire_class_counts) == 40 && WIRE_RING_EVENTS == 352,
               "version 1 has these sizes");
_Static_assert(WIRE_STREAMS == 14, "add a section at the end of the table");

// A collector, and the shim's sweep of old traces, use these where they lie, in every version.
V1_KEEPS(wire_header, ranges_version, 208);
V1_KEEPS(wire_header, sections, 320);
V1_KEEPS(wire_header, process, 1280);
