// One description of a process's memory, filled from a trace or from a look at /proc. Everything
// that a report says is worked out from this, and from nothing below it.
//
// Every index is in range and every float is finite. Strings may hold any byte, so outputs escape
// them. Times count from the start of the trace, or of an untraced process.
#pragma once

#include "allocators/allocator.h"
#include "model/blocks.h"
#include "model/kernel.h"
#include "model/layout.h"
#include "model/limit.h"
#include "model/readings.h"
#include "symbols/symbols.h"
#include "trace/state.h"

struct model_process {
    uint32_t pid, parent_pid;
    int exit_status;   // of TRACE_EXITED
    int end_signal;    // of TRACE_UNFINISHED: what killed it, or 0 if that is not known
    bool exits_unseen; // as a Go program does, so TRACE_UNFINISHED may be a normal exit
    bool forked;       // the trace starts at a fork, not at an exec
    uint32_t page_bytes;
    enum wire_huge_pages huge_pages; // the system's setting
    uint64_t start_realtime_ns;
    char *name, *executable;
    char *host; // empty if the trace does not say
    GStrv arguments;
    GStrv settings; // NAME=value: the allocators' and the shim's variables
};

struct model_backend {
    enum wire_allocator allocator;
    char *name;    // "glibc", "jemalloc"..., or its library's file name; NULL if unknown
    char *version; // such as "2.36", or empty
    char *path;    // or empty
    uint32_t block_overhead_bytes; // what each block takes besides its usable bytes
    bool is_built_in;              // the program itself defines malloc
    const char *beside;            // another allocator that is built into the program, or NULL
};

// Something that was not observed, and why.
struct blind_spot {
    const char *name; // such as "no_redirect"
    char *reason;     // a clause without a full stop
};

// What the events of a full trace make exact.
struct model_history {
    bool is_exact; // false if they were not read, or not all are there
    char *error;   // why they gave no exact figures, or NULL
    uint64_t peak_live_bytes, peak_live_time_ns;
    struct model_lifetimes freed, still_live;
};

// One that the program made for itself, and may write to.
struct model_new_mapping {
    uint64_t time_ns, bytes;
    size_t site;
};

// Of a trace that began in a process that was already running. Zeros otherwise.
struct model_attachment {
    uint64_t age_ns;           // of the process then
    struct figure older_bytes; // in use then; if not observed, live bytes are only lower bounds
    double least_older_bytes;  // what the live bytes count for those blocks
};

struct model {
    char *path; // of the trace, or of a packed look; else NULL
    struct model_process process;
    struct model_backend backend;
    struct model_attachment attachment;
    enum trace_state state;
    uint64_t duration_ns; // up to the exit, to now, or to the last sign of life

    GArray *blind_spots;    // struct blind_spot
    bool misses_blocks;     // no allocation or free was seen
    bool misses_sizes;      // nor the size of any freed block
    bool misses_libc_calls; // nor the kernel calls made inside libc
    bool has_unseen_frees;  // some blocks that count as live are gone
    bool misses_frees;      // so many that the live bytes are only a bound

    // Threads publish their net change in steps, so this is within 64 KiB a thread.
    int64_t peak_live_bytes;
    uint64_t peak_live_time_ns;
    uint64_t threads_seen;
    uint64_t sample_bytes, samples_taken; // the mean interval in force; 0 if sampling is off
    struct model_counts inherited[WIRE_SIZE_CLASSES]; // live at the fork, attach or walk
    MODEL_TABLE(struct model_thread) threads;
    struct model_lifetimes lifetimes; // of the samples that were freed
    struct model_drift drift;
    struct model_new_mapping last_large_mapping; // all zeros if it is gone, or there was none
    struct model_kernel kernel;
    struct model_limits limits;

    // In time order.
    MODEL_TABLE(struct model_tick) ticks;
    MODEL_TABLE(struct model_survey) surveys;
    MODEL_TABLE(struct model_mark) marks;
    MODEL_TABLE(struct model_release) releases;

    MODEL_TABLE(struct model_arena) arenas; // the main one first
    MODEL_TABLE(struct model_module) modules;
    MODEL_TABLE(struct model_site) sites;
    MODEL_TABLE(struct model_sample) samples; // the live ones
    struct symbols *symbols;                  // names the sites' stacks; NULL if not traced

    bool is_full;     // every allocation and free was recorded
    bool has_history; // of its samples, which a replay can be made from
    struct model_history history;
    uint64_t ring_events, overwritten_ring_events;
    uint64_t lost_events; // of those, or in a full trace, allocations and frees
    uint64_t cut_bytes;   // at the end of the file, that a collector did not finish

    struct model_layout *layout; // only of an untraced process
    struct process *inspected;   // and only if it was looked at just now

    struct trace_file *file; // still open, to be read again; NULL if not traced
    unsigned children;       // that it has now
    pid_t visible_pid;       // of a running process, as this one sees it; 0 if it cannot
};

typedef struct model Model; // for g_autoptr

struct model *model_new(void);
void model_free(struct model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

static inline bool model_is_traced(const struct model *model)
{
    return !model->layout;
}

// It is not traced, and its heap was read chunk by chunk.
static inline bool model_is_walked(const struct model *model)
{
    return model->layout && model->layout->is_walked;
}

static inline bool model_is_attached(const struct model *model)
{
    return model->attachment.age_ns > 0;
}

// Whether it is known how much was ever in use, and when the thresholds moved.
static inline bool model_knows_past(const struct model *model)
{
    return model_is_traced(model) && !model_is_attached(model);
}

// Whether the process had memory when its trace began, of which the trace saw no call.
static inline bool model_inherits(const struct model *model)
{
    return model->process.forked || model_is_attached(model);
}

// If not, the live bytes in its ticks and counters mean nothing.
static inline bool model_has_live_bytes(const struct model *model)
{
    return model_is_walked(model) ||
           (!model->misses_blocks && !model->misses_sizes && !model->misses_frees);
}

// Or crashed. An unfinished trace for which this is false does not tell how its process ended.
static inline bool model_was_killed(const struct model *model)
{
    return model->state == TRACE_UNFINISHED &&
           (model->process.end_signal || !model->process.exits_unseen);
}

static inline const struct allocator *model_allocator(const struct model *model)
{
    return allocator_by_id(model->backend.allocator);
}

static inline struct tuning model_tuning(const struct model *model)
{
    return allocator_tuning(model_allocator(model), model->process.settings,
                            allocator_version(model->backend.version));
}

GArray *blind_spots_new(void);
void blind_spots_add(GArray *spots, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
