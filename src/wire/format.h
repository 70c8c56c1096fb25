// The trace file: a header, then the sections that it lists. docs/contributing/format.md has more.
//
// Numbers are little-endian. The shim writes through a shared mapping of a sparse file, in which
// each section has room for `capacity` records and only the first `count` exist. Readers use pread.
// Whatever follows `file_bytes` was appended by a collector.
//
// A table, a record or the header grows only at its end. The reader then converts the files of
// other releases by itself (trace/layout.h), and what they lack reads as zeros.
#pragma once

#include "wire/allocators.h"
#include "wire/census.h"
#include "wire/history.h"
#include "wire/kernel.h"
#include "wire/memory_limit.h"
#include "wire/samples.h"
#include "wire/slot.h"
#include "wire/stream.h"
#include "wire/timeline.h"

#define WIRE_MAGIC "MALLTRC\n"
enum { WIRE_VERSION = 2, WIRE_MAX_SECTIONS = 40 };

// The shim aligns sections to the largest page size, so a layout is the same on every machine.
enum { WIRE_MAX_PAGE_BYTES = 64 * 1024 };

// X(id, name, record type, capacity)
#define WIRE_SECTION_TABLE(X)                                            \
    X(INHERITED, inherited, struct wire_class_counts, WIRE_SIZE_CLASSES) \
    X(TICKS, ticks, struct wire_tick, 3586)                              \
    X(SURVEYS, surveys, struct wire_survey, 386)                         \
    X(MARKS, marks, struct wire_mark, 1024)                              \
    X(RELEASES, releases, struct wire_release_point, 2048)               \
    X(LIFETIMES, lifetimes, struct wire_lifetimes, 1)                    \
    X(ARENAS, arenas, struct wire_arena, WIRE_MAX_ARENAS)                \
    X(MODULES, modules, struct wire_module, 1024)                        \
    X(SITES, sites, struct wire_site, 8192)                              \
    X(FRAMES, frames, wire_frame, 196608)                                \
    X(SAMPLES, samples, struct wire_sample, 65535)                       \
    X(RANGES, ranges, struct wire_range, WIRE_MAX_RANGES)                \
    X(CENSUS, census, struct wire_census_leaf, 768)                      \
    X(SLOTS, slots, struct wire_slot, WIRE_MAX_SLOTS)                    \
    X(STREAMS, streams, struct wire_stream, WIRE_MAX_SLOTS)              \
    X(HISTORY, history, struct wire_life, 14336)                         \
    X(MEMORY_LIMITS, memory_limits, struct wire_memory_limit, 256)

enum wire_section_id {
#define X(id, name, type, capacity) WIRE_##id,
    WIRE_SECTION_TABLE(X)
#undef X
        WIRE_SECTIONS
};
_Static_assert((int)WIRE_SECTIONS <= WIRE_MAX_SECTIONS, "the header has a place for each");

struct wire_section {
    uint64_t offset;
    uint32_t record_bytes;
    uint32_t capacity;
    uint32_t count;   // a record below it may still be all zeros
    uint32_t refused; // times that a record found the section, or the file system, full
};

// A process that is killed leaves WIRE_RUNNING behind. While it lives, its mapping holds an open
// file description's write lock on the trace, which F_OFD_GETLK shows from any pid namespace.
enum wire_state { WIRE_RUNNING = 1, WIRE_EXITED, WIRE_REPLACED, WIRE_DETACHED };

struct wire_process {
    uint32_t pid, parent_pid, uid;
    uint32_t state;      // enum wire_state
    int32_t exit_status; // of WIRE_EXITED
    uint32_t forked;     // 1 if the trace starts at a fork, 0 if at an exec
    uint32_t page_bytes;
    uint16_t machine;       // ELF's e_machine
    uint16_t huge_pages;    // enum wire_huge_pages: the system's setting at the start
    uint64_t pid_namespace; // its inode, or 0
    uint64_t start_monotonic_ns, start_boottime_ns, start_realtime_ns;
    uint64_t end_ns;
    char name[64];
    char executable[256];
    char arguments[1536];    // each ends in a NUL, the list in an empty one; passwords are masked
    char settings[1024];     // the same, of NAME=value: the allocators' and the shim's variables
    uint64_t main_stack_end; // up to two pages below the true end
    uint32_t exits_unseen;   // it exits past libc, as Go does, so WIRE_RUNNING may be left behind
    uint32_t end_signal;     // what killed it, if `run` was its parent
    char title[128];         // what it has written over its arguments, if anything: a list of one
    char cgroup[WIRE_CGROUP_BYTES]; // its directory, as of the latest wire_memory_limit
};

struct wire_backend {
    uint32_t allocator;            // enum wire_allocator
    uint32_t block_overhead_bytes; // what each block takes besides its usable bytes
    char version[32];              // such as "2.36", or empty
    char path[256];
};

enum { WIRE_MAX_LIMITS = 64 };
_Static_assert((int)WIRE_LIMITS <= WIRE_MAX_LIMITS, "the header has a place for each");

struct wire_limit {
    uint64_t time_ns; // when it was first met
    uint32_t times;   // 0: never
    int32_t error;    // the errno behind it, or 0
};

// What the machine knew of a killed process when its trace was packed.
struct wire_oom_evidence {
    uint64_t later_kills; // in its cgroup since the last reading, which may have been its own
    uint64_t is_logged;   // the kernel's log names it
    uint64_t anon_bytes;  // by that log
};

// The only part that another process writes.
struct wire_control {
    uint64_t sample_bytes;      // the mean interval asked for; 0 stops the samples and the census
    uint32_t sample_is_fixed;   // the user chose it, so it does not yield to the CPU budget
    uint32_t collected;         // a collector has or had this trace: no budget removes it
    uint64_t collector_beat_ns; // CLOCK_MONOTONIC; 0 until a collector drains the streams
    uint64_t exit_seen; // the collector has had its last look at the pages of an ending process
    uint64_t reserved[4];
};

// glibc raises its mmap threshold to the size of a mapped block that is freed, up to 32 MiB, and
// its trim threshold to twice that, unless a setting has fixed them.
struct wire_threshold_drift {
    uint64_t freed_bytes; // the largest such block so far, or 0
    uint64_t time_ns;
    uint64_t site;                            // the stack of that free
    uint64_t heap_blocks;                     // of 128 KiB or more, that came from an arena's heap
    int64_t heap_live_bytes, heap_peak_bytes; // in those blocks
};

// How the blocks that were live at an attach were counted. They are in the inherited section.
enum wire_older_blocks {
    WIRE_OLDER_UNCOUNTED,
    WIRE_OLDER_WALKED, // one by one, so they are in the census and among the samples too
    WIRE_OLDER_STATED, // by the allocator, as a sum: the usable bytes of the first size class
};

// Where a process stood when `malltrace attach` began its trace. Zeros in any other trace.
struct wire_attachment {
    uint64_t age_ns;
    uint64_t user_ns, system_ns, minor_faults, rss_peak_bytes; // which its ticks include
    uint64_t older;                                            // enum wire_older_blocks
};

enum wire_feature {
    WIRE_FEATURE_FULL = 1 << 0,    // the streams are in use
    WIRE_FEATURE_PACKED = 1 << 1,  // written by the tool: no holes, and no process behind it
    WIRE_FEATURE_HISTORY = 1 << 2, // the shim kept one
};

enum { WIRE_HOST_BYTES = 72 }; // the kernel allows 64

struct wire_header {
    char magic[8]; // written last
    uint32_t version;
    uint32_t features;
    uint64_t file_bytes;
    uint32_t header_bytes;
    uint32_t section_count;
    uint64_t reserved0[4];
    struct wire_control control;

    // Threads publish their net change in steps, so these two are within 64 KiB per thread.
    int64_t live_bytes, peak_live_bytes;
    uint64_t peak_live_time_ns;
    uint64_t peak_rss_bytes, latest_tick_ns; // of the shim's ticks, for wire/retention.h
    uint64_t resident_bytes;                 // the pages of this file that the process has in use
    uint64_t reserved1[2];

    uint64_t sample_bytes; // the interval in force, after the budgets
    uint64_t samples_taken;
    uint64_t ranges_version; // odd while the ranges are being changed
    uint64_t threads_seen;
    uint64_t marks_made;
    uint64_t longest_pause_ns;   // of the shim's tick work in one call, by the wall clock
    uint64_t history_horizon_ns; // the latest end of a life that the history has let go, or 0
    struct wire_attachment attachment;
    uint64_t reserved2[3];

    struct wire_section sections[WIRE_MAX_SECTIONS];
    struct wire_process process;
    struct wire_backend backend;
    struct wire_threshold_drift drift;
    struct wire_kernel_totals kernel;
    struct wire_limit limits[WIRE_MAX_LIMITS];
    struct wire_oom_evidence oom;
    char host[WIRE_HOST_BYTES]; // its name when the trace began, or empty
};

#define X(id, name, type, capacity) \
    _Static_assert(sizeof(type) % sizeof(wire_word) == 0, "a record is a run of 64-bit words");
WIRE_SECTION_TABLE(X)
#undef X
