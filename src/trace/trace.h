// A trace, read into memory and checked. The file is untrusted: after trace_open, every string is
// terminated, every index is in range, every float is finite and every sealed record is whole.
// Strings may still hold any byte, so outputs escape them. A trace is a copy of the file, in
// today's layout whatever the file's version.
#pragma once

#include "trace/look.h"
#include "trace/parts.h"

#define TRACE_TABLE(type) \
    struct {              \
        type *items;      \
        size_t count;     \
    }

struct trace_thread {
    uint32_t slot;
    uint32_t tid;
    uint32_t threads_served;
    uint16_t arena;
    bool in_use;
    char name[17];
    struct wire_class_counts classes[WIRE_SIZE_CLASSES];
    uint64_t events_written, events_lost;
    uint64_t stream_written, stream_lost;  // full mode: the events passed on, and those dropped
    TRACE_TABLE(struct wire_event) events; // in time order
};

// The sections that a trace has as tables. X(section, name, record type)
#define TRACE_TABLES(X)                                                \
    /* In time order, without repeats, with what a collector added. */ \
    X(TICKS, ticks, struct wire_tick)                                  \
    X(SURVEYS, surveys, struct wire_survey)                            \
    X(MARKS, marks, struct wire_mark)                                  \
    X(RELEASES, releases, struct wire_release_point)                   \
    /* In order of birth. */                                           \
    X(HISTORY, history, struct wire_life)                              \
    X(MEMORY_LIMITS, memory_limits, struct wire_memory_limit)          \
    /* Indexed as in the file. There is always a site 0. */            \
    X(ARENAS, arenas, struct wire_arena)                               \
    X(MODULES, modules, struct wire_module)                            \
    X(SITES, sites, struct wire_site)                                  \
    X(FRAMES, frames, wire_frame)                                      \
    /* In order of address. The samples are the live ones. */          \
    X(SAMPLES, samples, struct wire_sample)                            \
    X(RANGES, ranges, struct wire_range)                               \
    X(CENSUS, census, struct wire_census_leaf)

struct trace {
    char *path;
    struct trace_file *file; // still open, for the event chunks
    struct trace_file *live; // the file that the process wrote: the same, its origin, or NULL
    pid_t pid; // of a running process, as the reader sees it; 0 unless a collector found it
    struct wire_header header;
    enum trace_state state;
    uint64_t duration_ns; // up to the exit, to now, or to the last sign of life

    struct wire_class_counts inherited[WIRE_SIZE_CLASSES];
    struct wire_lifetimes lifetimes;
    TRACE_TABLE(struct trace_thread) threads;

#define X(id, name, type) TRACE_TABLE(type) name;
    TRACE_TABLES(X)
#undef X

    GBytes *symbols;         // of a packed trace, or NULL; the symbols layer checks the contents
    struct trace_look *look; // in place of all the tables, if the process was not traced; else NULL
    uint64_t event_chunks;   // left in the file; trace/chunks.h reads them
    uint64_t cut_bytes;      // at the end of the file, that make no whole chunk
};

typedef struct trace Trace; // for g_autoptr

// Returns NULL with an error that names the file and the cause.
struct trace *trace_open(const char *path, GError **error);
void trace_free(struct trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

// The same, for a file that is open already.
struct trace *trace_read(const struct trace_file *file, GError **error);

struct trace *trace_from_parts(const struct trace_file *file, const struct trace_parts *parts);

// Only some sections of a file that the shim wrote, and none of its chunks.
struct trace *trace_read_sections(const struct trace_file *file, uint64_t sections, GError **error);

// Adds measurements that are later than all that the trace holds. `survey` may be NULL.
void trace_add_latest(struct trace *trace, const struct wire_tick *tick,
                      const struct wire_survey *survey);

// A list of the header's, in which each string ends in a NUL, and the list in an empty one.
GStrv trace_split_list(const char *list);
