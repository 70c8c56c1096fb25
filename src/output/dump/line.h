// One line of a dump. It is built as a JSON object, and then printed in either form.
#pragma once

#include "output/json/fields.h"
#include "trace/trace.h"

struct dump {
    FILE *out;
    const struct trace *trace;
    bool as_json;
};

json_object *dump_begin(const char *kind);
void dump_end(const struct dump *dump, json_object *line);

// A field of a struct, under its own name.
#define DUMP_COUNT(line, record, field) json_put_count(line, #field, (record)->field)
#define DUMP_SIGNED(line, record, field) dump_put_signed(line, #field, (record)->field)
#define DUMP_REAL(line, record, field) json_put_real(line, #field, (record)->field)
#define DUMP_TEXT(line, record, field) json_put_text(line, #field, (record)->field)
#define DUMP_ESTIMATE(line, record, field) dump_put_estimate(line, #field, &(record)->field)

void dump_put_signed(json_object *line, const char *name, int64_t value);
void dump_put_estimate(json_object *line, const char *name, const struct wire_estimate *estimate);
void dump_put_arena(json_object *line, uint16_t arena);

// The upper end of a bucket: null for the last one, which has none.
void dump_put_bound(json_object *line, const char *name, uint64_t bound);

// The parts of a dump, in the files of their names.
void dump_header(const struct dump *dump);
void dump_threads(const struct dump *dump);
void dump_timeline(const struct dump *dump);
void dump_samples(const struct dump *dump);
