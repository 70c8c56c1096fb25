// The upgrade step: converts between the layout that a file has and today's. What the file lacks
// reads as zeros, and what only the file has is left out. Pure functions.
#pragma once

#include "wire/format.h"

struct trace_layout {
    uint32_t version;
    uint32_t record_bytes[WIRE_SECTIONS];
};

// `bytes` may end anywhere. The result's version, header_bytes and sections still describe the
// file.
struct wire_header trace_upgrade_header(const void *stored, size_t bytes);

// Today's size of a section's records. Of a stream, a reader needs only its two counters.
size_t trace_record_bytes(enum wire_section_id id);

// Whether the records of a section can be converted. A header is checked with this before any other
// function here sees it.
bool trace_is_convertible(const struct wire_header *header, enum wire_section_id id);

struct trace_layout trace_layout_of(const struct wire_header *header);

// A record that was sealed is sealed again, and one that was torn stays so.
void trace_upgrade_records(const struct trace_layout *layout, enum wire_section_id id,
                           const void *stored, size_t count, void *records);

// Seals a tick or a survey in the layout of an older file, which its own release can then still
// read. `id` is WIRE_TICKS or WIRE_SURVEYS.
void trace_store_record(const struct trace_layout *layout, enum wire_section_id id,
                        const void *record, void *stored);
