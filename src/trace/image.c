#include "trace/image.h"

#include "trace/header.h"

#include <string.h>

enum { RANGE_ATTEMPTS = 50, RANGE_RETRY_US = 200, BATCH_BYTES = 256 * 1024 };

static size_t lay_out(struct wire_header *header, uint64_t sections)
{
    size_t bytes = sizeof *header;
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        struct wire_section *section = &header->sections[id];
        if (!(sections & TRACE_SECTION_BIT(id)))
            section->count = 0;
        section->offset = bytes;
        section->record_bytes = trace_record_bytes(id);
        bytes += (size_t)section->count * section->record_bytes;
    }
    header->header_bytes = sizeof *header;
    header->file_bytes = bytes;
    return bytes;
}

// Has room for the records that the header counts in these sections.
static struct trace_image *image_new(const struct wire_header *header, uint64_t sections)
{
    struct trace_image *image = g_new(struct trace_image, 1);
    image->header = *header;
    image->stored = trace_layout_of(header);
    size_t bytes = lay_out(&image->header, sections);
    image->bytes = g_bytes_new_take(memcpy(g_malloc(bytes), &image->header, sizeof *header), bytes);
    return image;
}

static char *place_of(struct trace_image *image, enum wire_section_id id)
{
    return (char *)trace_image_records(image, id);
}

// Only the start of each: the rest may be a hole of half a megabyte.
static bool copy_streams(const struct trace_file *file, char *to, size_t count, GError **error)
{
    const struct wire_section *from = &file->header.sections[WIRE_STREAMS];
    size_t record_bytes = trace_record_bytes(WIRE_STREAMS);
    for (size_t i = 0; i < count; i++)
        if (!trace_file_read(file, to + i * record_bytes, record_bytes,
                             from->offset + i * from->record_bytes, error))
            return false;
    return true;
}

static bool copy_section(const struct trace_file *file, enum wire_section_id id, char *to,
                         size_t count, GError **error)
{
    if (id == WIRE_STREAMS)
        return copy_streams(file, to, count, error);
    const struct wire_section *from = &file->header.sections[id];
    struct trace_layout layout = trace_layout_of(&file->header);
    size_t bytes = layout.record_bytes[id], batch = BATCH_BYTES / bytes + 1;
    g_autofree void *stored = g_malloc(MIN(batch, count) * bytes);
    for (size_t done = 0; done < count; done += batch) {
        batch = MIN(batch, count - done);
        if (!trace_file_read(file, stored, batch * bytes, from->offset + done * bytes, error))
            return false;
        trace_upgrade_records(&layout, id, stored, batch, to + done * trace_record_bytes(id));
    }
    return true;
}

// Ranges have no seals: a copy holds if their version was the same, and even, on both sides of it.
// They come last in the attempt, since their count may have grown since the header was read.
static GArray *copy_ranges(const struct trace_file *file, uint64_t *version, GError **error)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct wire_range));
    struct trace_file now = *file;
    for (int attempt = 1;; attempt++) {
        uint64_t after;
        if (!trace_file_refresh(&now, error))
            return NULL;
        g_array_set_size(ranges, now.header.sections[WIRE_RANGES].count);
        if (!copy_section(&now, WIRE_RANGES, ranges->data, ranges->len, error) ||
            !trace_file_read(file, &after, sizeof after,
                             offsetof(struct wire_header, ranges_version), error))
            return NULL;
        *version = after == now.header.ranges_version ? after : after | 1;
        if (*version % 2 == 0 || now.state != TRACE_RUNNING || attempt == RANGE_ATTEMPTS)
            return g_steal_pointer(&ranges);
        g_usleep(RANGE_RETRY_US);
    }
}

struct trace_image *trace_image_copy(const struct trace_file *file, uint64_t sections,
                                     GError **error)
{
    struct wire_header header = file->header;
    g_autoptr(GArray) ranges = copy_ranges(file, &header.ranges_version, error);
    if (!ranges)
        return NULL;
    header.sections[WIRE_RANGES].count = ranges->len;
    g_autoptr(TraceImage) image = image_new(&header, sections);
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        size_t count = image->header.sections[id].count;
        if (id == WIRE_RANGES && count)
            memcpy(place_of(image, id), ranges->data, count * sizeof(struct wire_range));
        else if (!copy_section(file, id, place_of(image, id), count, error))
            return NULL;
    }
    return g_steal_pointer(&image);
}

struct trace_image *trace_image_from_snapshot(GBytes *snapshot, const char *path, GError **error)
{
    size_t bytes;
    const char *data = g_bytes_get_data(snapshot, &bytes);
    struct wire_header stored;
    g_autoptr(GError) cause = NULL;
    if (!data || !trace_read_header(&stored, data, bytes, path, &cause)) {
        if (g_error_matches(cause, TRACE_ERROR, TRACE_ERROR_NEWER))
            g_propagate_error(error, g_steal_pointer(&cause));
        else
            trace_fail(error, TRACE_ERROR_DAMAGED, "%s is damaged: its snapshot is wrong", path);
        return NULL;
    }
    struct trace_image *image = image_new(&stored, TRACE_ALL_SECTIONS);
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++)
        if (stored.sections[id].count)
            trace_upgrade_records(&image->stored, id, data + stored.sections[id].offset,
                                  stored.sections[id].count, place_of(image, id));
    return image;
}

void trace_image_free(struct trace_image *image)
{
    if (image)
        g_bytes_unref(image->bytes);
    g_free(image);
}

const void *trace_image_records(const struct trace_image *image, enum wire_section_id id)
{
    return (const char *)g_bytes_get_data(image->bytes, NULL) + image->header.sections[id].offset;
}
