// Chunks: what the tool adds to a trace, one after another from wire_header.file_bytes on.
//
// Each is a sealed header and a payload with its checksum. A file may end in
// the middle of a chunk, as when its collector was killed; all chunks before that one still read.
#pragma once

#include "trace/file.h"

// X(id, name)
#define TRACE_CHUNK_TABLE(X)                                                     \
    X(SNAPSHOT, snapshot) /* of a packed trace: its header and sections */       \
    X(TICKS, ticks)       /* a table of wire_tick, taken from outside */         \
    X(SURVEYS, surveys)   /* a table of wire_survey, taken from outside */       \
    X(SYMBOLS, symbols)   /* the names of the frames */                          \
    X(EVENTS, events)     /* full mode: allocations and frees */                 \
    X(ORIGIN, origin)     /* the path of the live trace that this one follows */ \
    X(LOOK, look)         /* a trace_look, of a process that was not traced */

enum trace_chunk_type {
    TRACE_CHUNK_ANY,
#define X(id, name) TRACE_CHUNK_##id,
    TRACE_CHUNK_TABLE(X)
#undef X
        TRACE_CHUNK_TYPES
};

// A payload that would expand by more than TRACE_CHUNK_MAX_RATIO is padded, so the time that it
// takes to read a file is bounded by its length.
enum { TRACE_CHUNK_MAX_BYTES = 128 << 20, TRACE_CHUNK_MAX_RATIO = 1024 };

enum trace_chunk_encoding {
    TRACE_CHUNK_ZSTD = 1,
    TRACE_CHUNK_PLAIN,    // compressed by its owner
    TRACE_CHUNK_IN_PLACE, // not compressed: sealed records, which a collector overwrites
};

struct trace_chunk_header {
    uint64_t seal;
    uint32_t type;         // enum trace_chunk_type; a reader skips those that it does not know
    uint32_t encoding;     // enum trace_chunk_encoding
    uint32_t stored_bytes; // that follow this header
    uint32_t bytes;        // once decompressed
    uint64_t checksum;     // of the stored bytes; 0 for TRACE_CHUNK_IN_PLACE
};

struct trace_chunk {
    struct trace_chunk_header header;
    uint64_t offset; // of the payload
};

const char *trace_chunk_name(unsigned type);

// Steps to the next chunk of a type, or of TRACE_CHUNK_ANY, reading only headers. Start with a
// chunk of all zeros. At the end it returns false and leaves the last chunk of any type in *chunk.
//
//      for (struct trace_chunk chunk = {0}; trace_next_chunk(file, TRACE_CHUNK_EVENTS, &chunk);)
//          bytes = trace_load_chunk(file, &chunk, error);
bool trace_next_chunk(const struct trace_file *file, enum trace_chunk_type type,
                      struct trace_chunk *chunk);

uint64_t trace_chunk_checksum(const void *stored, size_t bytes);

// Where the next chunk would start.
uint64_t trace_chunk_end(const struct trace_file *file, const struct trace_chunk *chunk);

// The payload, decompressed and aligned for any type.
GBytes *trace_load_chunk(const struct trace_file *file, const struct trace_chunk *chunk,
                         GError **error);

// Adds chunks to a file that was opened for writing, after its last whole one. Any thread may call
// these. A chunk that cannot be written leaves the file as it was.
struct trace_appender *trace_appender_new(const struct trace_file *file);
void trace_appender_free(struct trace_appender *appender);

// `level` is zstd's: 1 is fast, and 19 is small. 0 stores the payload as it is.
bool trace_append(struct trace_appender *appender, enum trace_chunk_type type, const void *payload,
                  size_t bytes, int level, GError **error);

// Copies a chunk of another file as it is stored.
bool trace_append_copy(struct trace_appender *appender, const struct trace_file *from,
                       const struct trace_chunk *chunk, GError **error);

// Adds a TRACE_CHUNK_IN_PLACE chunk of zeros, which take no space until they are written.
bool trace_append_table(struct trace_appender *appender, enum trace_chunk_type type, size_t bytes,
                        struct trace_chunk *chunk, GError **error);
