#include "forge.h"

#include "trace/chunks.h"
#include "trace/full/encode.h"
#include "trace/full/layout.h"

#include <string.h>
#include <unistd.h>
#include <zstd.h>

// The parts that an edit can name: the sections, and then these. The last two are made of others.
enum { HEADER = WIRE_SECTIONS, OUTSIDE_TICKS, OUTSIDE_SURVEYS, SYMBOLS, EVENTS, STORED_PARTS };
enum { COLUMNS = STORED_PARTS, WHOLE_FILE = COLUMNS + FULL_COLUMNS, PARTS };

// Large originals are cut down, for speed.
enum { MOST_RECORDS = 200, MOST_SLOTS = 4, MOST_EVENTS = 1000, MOST_SURVEYS = 40 };

struct original {
    GByteArray *parts[STORED_PARTS];
};

struct edits {
    const struct edit *items;
    size_t count;
};

static size_t record_bytes(unsigned part)
{
    static const size_t BYTES[] = {
        [HEADER] = sizeof(struct wire_header),          [OUTSIDE_TICKS] = sizeof(struct wire_tick),
        [OUTSIDE_SURVEYS] = sizeof(struct wire_survey), [SYMBOLS] = 8,
        [EVENTS] = sizeof(struct full_event),
    };
    return part < WIRE_SECTIONS ? trace_record_bytes(part) : part < STORED_PARTS ? BYTES[part] : 1;
}

static GByteArray *array_of(const void *data, size_t bytes)
{
    return g_byte_array_append(g_byte_array_sized_new(bytes + 1), data, bytes);
}

static GByteArray *sealed_records_of(GBytes *table, size_t bytes)
{
    GByteArray *records = array_of(NULL, 0);
    for (size_t at = 0; table && at < g_bytes_get_size(table); at += bytes) {
        const guint8 *record = (const guint8 *)g_bytes_get_data(table, NULL) + at;
        if (wire_is_sealed(record, bytes) && records->len < MOST_SURVEYS * bytes)
            g_byte_array_append(records, record, bytes);
    }
    return records;
}

static GByteArray *events_of(const struct trace *trace)
{
    GByteArray *records = array_of(NULL, 0);
    struct full_events *events = full_events_open(trace, NULL);
    for (const struct full_event *event;
         records->len < MOST_EVENTS * sizeof *event && (event = full_events_next(events, NULL));)
        g_byte_array_append(records, (const guint8 *)event, sizeof *event);
    full_events_free(events);
    return records;
}

struct original *original_load(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(path, &error);
    g_assert_no_error(error);
    g_assert_nonnull(trace->symbols);
    g_autoptr(TraceParts) from = trace_parts_load(trace->file, NULL);
    struct original *original = g_new0(struct original, 1);
    GByteArray **parts = original->parts;
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        size_t most = id == WIRE_SLOTS ? MOST_SLOTS : id == WIRE_FRAMES ? SIZE_MAX : MOST_RECORDS;
        size_t count = MIN(from->image->header.sections[id].count, most);
        parts[id] = array_of(trace_image_records(from->image, id), count * record_bytes(id));
    }
    from->image->header.version = WIRE_VERSION;
    from->image->header.section_count = WIRE_SECTIONS;
    parts[HEADER] = array_of(&from->image->header, sizeof from->image->header);
    parts[OUTSIDE_TICKS] = sealed_records_of(from->ticks, sizeof(struct wire_tick));
    parts[OUTSIDE_SURVEYS] = sealed_records_of(from->surveys, sizeof(struct wire_survey));
    parts[SYMBOLS] = g_bytes_unref_to_array(g_bytes_ref(from->symbols));
    parts[EVENTS] = events_of(trace);
    return original;
}

enum kind { SET_1, SET_4, SET_8, ADD, SCALE, POWER, REAL, FILL, TEXT, RESIZE, KINDS };

// `room` bytes follow `field`.
static void change(guint8 *field, size_t room, enum kind kind, uint64_t value)
{
    static const char HOSTILE[] = "\x1b[2J\n\xc2\x9b\"\\</script>=\xe2\x80\xae\xff%n;";
    uint64_t word = 0;
    double real = (double)(int32_t)value * (double)(UINT64_C(1) << (value >> 32) % 64);
    memcpy(&word, field, MIN(room, sizeof word));
    word = kind == ADD     ? word + (uint64_t)(int32_t)value
           : kind == SCALE ? word * (value % 4096)
           : kind == POWER ? (UINT64_C(1) << value % 64) - (value >> 6 & 1)
                           : value;
    if (kind == REAL)
        memcpy(&word, &real, sizeof word);
    if (kind == FILL)
        memset(field, (int)value, MIN(room, (value >> 8) % 2048));
    else if (kind == TEXT)
        memcpy(field, HOSTILE, MIN(room, sizeof HOSTILE - 1));
    else
        memcpy(field, &word, MIN(room, kind == SET_1 ? 1 : kind == SET_4 ? 4 : 8));
}

// Growing repeats the records that are there.
static void resize(GByteArray *part, size_t bytes, uint64_t count)
{
    size_t before = part->len;
    g_byte_array_set_size(part, count % (before / bytes + 16) * bytes);
    for (size_t i = before; i < part->len; i++)
        part->data[i] = before ? part->data[i - before] : 0;
}

// The top bit of an edit's kind applies it to the same field of all later records too.
static void apply(struct edits edits, unsigned id, GByteArray *part)
{
    size_t bytes = record_bytes(id);
    for (const struct edit *edit = edits.items; edit < edits.items + edits.count; edit++) {
        enum kind kind = (edit->kind & 0x7f) % KINDS;
        if (edit->part % PARTS != id || (kind == RESIZE && id == HEADER))
            continue;
        if (kind == RESIZE) {
            resize(part, bytes, edit->value);
            continue;
        }
        size_t width = kind == SET_1 ? 1 : kind == SET_4 ? 4 : 8;
        size_t at = edit->field * width % bytes, count = part->len / bytes;
        size_t first = count ? edit->record % count : 0;
        size_t end = MIN(count, first + (edit->kind & 0x80 ? MOST_RECORDS : 1));
        for (at += first * bytes; first < end; first++, at += bytes)
            change(part->data + at, part->len - at, kind, edit->value);
    }
}

// A record whose seal is 0 stays unused.
static void seal(void *records, size_t total_bytes, size_t bytes)
{
    for (char *record = records; record < (char *)records + total_bytes; record += bytes)
        if (*(wire_word *)record)
            *(wire_word *)record = wire_checksum(record, bytes);
}

#define EACH(type, item, part)                   \
    type *item = (type *)(part)->data;           \
    (guint8 *)item < (part)->data + (part)->len; \
    item++

static void seal_all(GByteArray **parts)
{
    static const unsigned SEALED[] = {
        WIRE_MEMORY_LIMITS, WIRE_TICKS,   WIRE_SURVEYS, WIRE_MARKS,    WIRE_RELEASES,
        WIRE_MODULES,       WIRE_SAMPLES, WIRE_HISTORY, OUTSIDE_TICKS, OUTSIDE_SURVEYS};
    // No forged path may name a file of this machine.
    for (EACH(struct wire_module, module, parts[WIRE_MODULES]))
        memcpy(module->path, "/-/", sizeof "/-/" - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(SEALED); i++)
        seal(parts[SEALED[i]]->data, parts[SEALED[i]]->len, record_bytes(SEALED[i]));
    for (EACH(struct wire_slot, slot, parts[WIRE_SLOTS]))
        seal(slot->ring.events, sizeof slot->ring.events, sizeof *slot->ring.events);
    struct wire_stalls *stalls = ((struct wire_header *)parts[HEADER]->data)->kernel.stalls_in;
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++)
        seal(&stalls[place].longest, sizeof stalls->longest, sizeof stalls->longest);
}

static GByteArray *lay_out(GByteArray **parts)
{
    struct wire_header header = *(struct wire_header *)parts[HEADER]->data;
    GByteArray *image = array_of(&header, sizeof header);
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        header.sections[id].offset = image->len;
        header.sections[id].count = parts[id]->len / record_bytes(id);
        g_byte_array_append(image, parts[id]->data, parts[id]->len);
    }
    header.file_bytes = image->len;
    header.features &= ~WIRE_FEATURE_PACKED;
    memcpy(image->data, &header, sizeof header);
    return image;
}

static GBytes *encode(GByteArray *events)
{
    struct full_encoder *encoder = full_encoder_new();
    for (EACH(struct full_event, event, events)) {
        event->type = event->type % FULL_EVENT_TYPES ?: FULL_MALLOC;
        event->stream %= FULL_MAX_STREAMS;
        full_encoder_add(encoder, event, 1);
    }
    struct full_columns *columns = full_encoder_take(encoder);
    GBytes *payload = full_columns_pack(columns);
    full_columns_free(columns);
    full_encoder_free(encoder);
    return payload;
}

static GByteArray *event_payload(GByteArray *events, struct edits edits)
{
    g_autoptr(GBytes) encoded = encode(events);
    struct full_chunk_header header = *(struct full_chunk_header *)g_bytes_get_data(encoded, NULL);
    const char *frame = (const char *)g_bytes_get_data(encoded, NULL) + sizeof header;
    GByteArray *payload = array_of(&header, sizeof header);
    for (unsigned i = 0; i < FULL_COLUMNS; i++) {
        g_autoptr(GByteArray) raw = array_of(NULL, 0);
        g_byte_array_set_size(raw, header.columns[i].raw_bytes);
        ZSTD_decompress(raw->data, raw->len, frame, header.columns[i].packed_bytes);
        frame += header.columns[i].packed_bytes;
        apply(edits, COLUMNS + i, raw);
        size_t room = ZSTD_compressBound(raw->len);
        g_autofree guint8 *packed = g_malloc(room);
        header.columns[i].raw_bytes = raw->len;
        header.columns[i].packed_bytes = ZSTD_compress(packed, room, raw->data, raw->len, 1);
        g_byte_array_append(payload, packed, header.columns[i].packed_bytes);
    }
    memcpy(payload->data, &header, sizeof header);
    return payload;
}

static void add_chunk(GByteArray *file, enum trace_chunk_type type, const GByteArray *payload,
                      bool compress)
{
    size_t room = ZSTD_compressBound(payload->len), bytes = payload->len;
    g_autofree guint8 *packed = compress ? g_malloc(room) : NULL;
    const guint8 *stored = compress ? packed : payload->data;
    struct trace_chunk_header header = {
        .type = type,
        .encoding = compress ? TRACE_CHUNK_ZSTD : TRACE_CHUNK_PLAIN,
        .stored_bytes = compress ? ZSTD_compress(packed, room, payload->data, bytes, -9) : bytes,
        .bytes = bytes,
    };
    header.checksum = trace_chunk_checksum(stored, header.stored_bytes);
    header.seal = wire_checksum(&header, sizeof header);
    g_byte_array_append(file, (const guint8 *)&header, sizeof header);
    g_byte_array_append(file, stored, header.stored_bytes);
}

static GByteArray *pack(GByteArray *image)
{
    struct wire_header header = *(struct wire_header *)image->data;
    header.features |= WIRE_FEATURE_PACKED;
    header.file_bytes = sizeof header;
    memset(header.sections, 0, sizeof header.sections);
    GByteArray *file = array_of(&header, sizeof header);
    add_chunk(file, TRACE_CHUNK_SNAPSHOT, image, true);
    g_byte_array_unref(image);
    return file;
}

void forge(int fd, const struct original *original, bool packed, const struct edit *items,
           size_t count)
{
    struct edits edits = {items, count};
    GByteArray *parts[STORED_PARTS];
    for (unsigned id = 0; id < STORED_PARTS; id++) {
        parts[id] = array_of(original->parts[id]->data, original->parts[id]->len);
        apply(edits, id, parts[id]);
    }
    seal_all(parts);
    g_autoptr(GByteArray) file = packed ? pack(lay_out(parts)) : lay_out(parts);
    add_chunk(file, TRACE_CHUNK_TICKS, parts[OUTSIDE_TICKS], packed);
    add_chunk(file, TRACE_CHUNK_SURVEYS, parts[OUTSIDE_SURVEYS], packed);
    add_chunk(file, TRACE_CHUNK_SYMBOLS, parts[SYMBOLS], false);
    if (parts[EVENTS]->len) {
        g_autoptr(GByteArray) payload = event_payload(parts[EVENTS], edits);
        add_chunk(file, TRACE_CHUNK_EVENTS, payload, false);
    }
    apply(edits, WHOLE_FILE, file);
    g_assert_true(ftruncate(fd, file->len) == 0 &&
                  pwrite(fd, file->data, file->len, 0) == file->len);
    for (unsigned id = 0; id < STORED_PARTS; id++)
        g_byte_array_unref(parts[id]);
}
