// The mapped trace: its header, and sections that grow a few pages at a time. A page is given real
// memory before anything touches it, so a full file system is an error and never a SIGBUS.
// Any thread may grow a section, also in a signal handler.
//
//      count <= capacity
//      count * record_bytes <= the bytes that have memory
#pragma once

#include "wire/format.h"

struct layout {
    uint64_t file_bytes;
    struct wire_section sections[WIRE_SECTIONS];
};

// Each section's records, by its name: trace.sites[3], trace.slots[0].
struct mapped_trace {
    struct wire_header *header;
#define X(id, name, type, capacity) type *name;
    WIRE_SECTION_TABLE(X)
#undef X
};

extern struct mapped_trace trace __attribute__((visibility("hidden")));

#define NO_RECORD UINT32_MAX

struct layout sections_lay_out(uint32_t max_slots, bool with_streams);

// Starts an empty trace in a PROT_NONE mapping, with the shared slot and room for the first
// thread's. Returns 0 or -errno.
long sections_open(char *mapping, const struct layout *layout);

// Adds zeroed records and returns the index of the first, or NO_RECORD.
uint32_t section_append(enum wire_section_id id, uint32_t count);

// Makes the section at least this long.
bool section_extend(enum wire_section_id id, uint32_t count);

// Gives memory to this many records, without adding them.
bool section_prepare(enum wire_section_id id, uint64_t count);

// Gives memory to the event with this number, in any ring.
bool sections_prepare_event(uint64_t number);

void *section_record(enum wire_section_id id, uint32_t index);

static inline uint32_t section_count(enum wire_section_id id)
{
    return load_acquire(&trace.header->sections[id].count);
}

// Copies all that has memory to the same offsets in a mapping of the trace's length.
void sections_copy_to(char *copy);

// The pages of the trace that are in memory.
uint64_t sections_resident_bytes(void);

// Records that something could not be observed.
void note_limit(enum wire_limit_id limit, long error);
