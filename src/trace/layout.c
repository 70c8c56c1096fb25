#include "trace/layout.h"

#include "trace/version_1.h"

#include <glib.h>
#include <string.h>

// A later release's records may be this many times today's, which bounds what a reader copies.
enum { MAX_GROWTH = 2 };

enum { SEAL_BYTES = sizeof(wire_word) };

static const size_t RECORD_BYTES[] = {
#define X(id, name, type, capacity) sizeof(type),
    WIRE_SECTION_TABLE(X)
#undef X
};

static void copy_part(void *to, size_t room, const void *from, size_t bytes)
{
    memcpy(to, from, MIN(room, bytes));
    memset((char *)to + MIN(room, bytes), 0, room - MIN(room, bytes));
}

static struct wire_header from_version_1(const char *stored)
{
    struct wire_header header = {0};
#define X(member, offset, bytes) \
    memcpy((char *)&header + offsetof(struct wire_header, member), stored + (offset), bytes);
    V1_HEADER_TABLE(X)
#undef X
    return header;
}

struct wire_header trace_upgrade_header(const void *stored, size_t bytes)
{
    struct wire_header header;
    copy_part(&header, sizeof header, stored, bytes);
    if (header.version == 1)
        header = from_version_1((const char *)&header);
    else if (header.header_bytes >= V1_HEADER_BYTES)
        copy_part(&header, sizeof header, stored, MIN(bytes, header.header_bytes));
    header.section_count = MIN(header.section_count, WIRE_SECTIONS);
    memset(&header.sections[header.section_count], 0,
           (WIRE_MAX_SECTIONS - header.section_count) * sizeof *header.sections);
    return header;
}

size_t trace_record_bytes(enum wire_section_id id)
{
    return id == WIRE_STREAMS ? offsetof(struct wire_stream, reserved0) : RECORD_BYTES[id];
}

// A section that the file does not describe has no records to go by, and takes today's size.
static size_t stored_bytes(const struct wire_header *header, enum wire_section_id id)
{
    return header->sections[id].record_bytes ?: trace_record_bytes(id);
}

static size_t least_bytes(const struct wire_header *header, enum wire_section_id id)
{
#define X(name, bytes) [WIRE_##name] = (bytes),
    static const size_t V1_BYTES[WIRE_SECTIONS] = {V1_SECTION_TABLE(X)};
#undef X
    if (id == WIRE_SURVEYS)
        return V1_BYTES[id] - V1_BYTES[WIRE_TICKS] + stored_bytes(header, WIRE_TICKS);
    return V1_BYTES[id];
}

bool trace_is_convertible(const struct wire_header *header, enum wire_section_id id)
{
    size_t bytes = stored_bytes(header, id);
    return bytes % sizeof(wire_word) == 0 && bytes >= least_bytes(header, id) &&
           bytes <= MAX_GROWTH * RECORD_BYTES[id];
}

struct trace_layout trace_layout_of(const struct wire_header *header)
{
    struct trace_layout layout = {.version = header->version};
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++)
        layout.record_bytes[id] = stored_bytes(header, id);
    return layout;
}

// A survey starts with a tick, so the rest of it moves when ticks grow. A slot's ring has moved
// to make room for the small counts.
struct shape {
    size_t bytes, head_bytes;
};

static struct shape shape_of(enum wire_section_id id, size_t bytes, size_t tick_bytes)
{
    if (id == WIRE_SLOTS)
        return (struct shape){bytes,
                              MIN(bytes, sizeof(struct wire_slot)) - sizeof(struct wire_ring)};
    return (struct shape){bytes, id == WIRE_SURVEYS ? SEAL_BYTES + tick_bytes : 0};
}

static struct shape shape_in(const struct trace_layout *layout, enum wire_section_id id)
{
    return shape_of(id, layout->record_bytes[id], layout->record_bytes[WIRE_TICKS]);
}

static struct shape shape_today(enum wire_section_id id)
{
    return shape_of(id, trace_record_bytes(id), sizeof(struct wire_tick));
}

static void convert(char *to, struct shape new, const char *from, struct shape old)
{
    copy_part(to, new.head_bytes, from, old.head_bytes);
    copy_part(to + new.head_bytes, new.bytes - new.head_bytes, from + old.head_bytes,
              old.bytes - old.head_bytes);
}

static void seal(void *record, size_t bytes)
{
    *(wire_word *)record = wire_checksum(record, bytes);
}

void trace_upgrade_records(const struct trace_layout *layout, enum wire_section_id id,
                           const void *stored, size_t count, void *records)
{
    struct shape old = shape_in(layout, id), new = shape_today(id);
    bool is_same = old.bytes == new.bytes &&old.head_bytes == new.head_bytes;
    for (size_t i = 0; i < count; i++) {
        const char *from = (const char *)stored + i * old.bytes;
        char *to = (char *)records + i * new.bytes;
        convert(to, new, from, old);
        if (!is_same && wire_is_sealed(from, old.bytes))
            seal(to, new.bytes);
    }
}

// A flag may vouch for a field that version 1 has no room for.
static void drop_later_flags(enum wire_section_id id, void *record)
{
    struct wire_survey *survey = record;
    struct wire_tick *tick = id == WIRE_SURVEYS ? &survey->tick : record;
    tick->flags &= V1_TICK_FLAGS;
    if (id == WIRE_SURVEYS)
        survey->flags &= V1_SURVEY_FLAGS;
}

void trace_store_record(const struct trace_layout *layout, enum wire_section_id id,
                        const void *record, void *stored)
{
    g_autofree void *copy = g_memdup2(record, trace_record_bytes(id));
    if (layout->version == 1)
        drop_later_flags(id, copy);
    convert(stored, shape_in(layout, id), copy, shape_today(id));
    seal(stored, layout->record_bytes[id]);
}
