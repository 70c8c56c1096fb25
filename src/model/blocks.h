// The model's blocks: exact counts by thread and size, and estimates from the sampled ones by call
// site, lifetime and arena. Bytes are usable bytes unless the name says otherwise.
#pragma once

#include "model/table.h"
#include "wire/names.h"
#include "wire/size_class.h"
#include "words/figure.h"

// One thread alone may free more than it allocated.
struct model_counts {
    uint64_t allocations, requested_bytes, usable_bytes;
    uint64_t frees, freed_bytes;
};

// A thread, and those that held its slot before it. The first is shared by all that have no slot.
struct model_thread {
    uint32_t tid;
    char *name;
    unsigned arena; // where it last allocated; past the model's arenas if nowhere
    struct model_counts classes[WIRE_SIZE_CLASSES];
};

// A sampled block that is still alive.
struct model_sample {
    uint32_t tid; // of the thread that allocated it
    size_t site;
    uint64_t usable_bytes;
    uint64_t time_ns; // 0 for a block inherited through fork
    double weight;    // how many blocks it stands for
};

struct model_block_sums {
    double blocks, bytes, requested_bytes;
};

// Site 0 collects the samples that have no stack.
enum { MODEL_UNKNOWN_SITE = 0 };

// One distinct stack; symbols_of_site() gives its frames.
struct model_site {
    bool cut_short; // the stack went on beyond those
    uint64_t samples;
    struct estimate allocated_bytes, live_bytes, peak_live_bytes;
    double allocated_blocks, requested_bytes;
    struct model_block_sums owned;             // those, and the blocks that a fork child inherited
    double freed_bytes, freed_elsewhere_bytes; // the latter by another thread
    uint64_t min_requested_bytes, max_requested_bytes;
    uint64_t first_time_ns, last_time_ns; // of its samples
    double freed_blocks[WIRE_LIFETIME_DECADES];
    uint64_t cost_ns[WIRE_COSTS]; // of the kernel calls under it
    uint64_t max_alignment;       // that was asked for; 1 or 0 if none was
};

// A file that some frame lies in.
struct model_module {
    char *path;
    char *build_id; // in hexadecimal, or empty
    uint64_t file_bytes;
};

// Blocks by the age that they reached.
struct model_lifetimes {
    struct estimate blocks[WIRE_LIFETIME_BUCKETS];
    double bytes[WIRE_LIFETIME_BUCKETS];
    double blocks_by_size[WIRE_SIZE_GROUPS][WIRE_LIFETIME_BUCKETS];
};

// One of glibc's.
struct model_arena {
    struct figure threads; // that ever allocated from it; of an untraced process, that do now
    struct estimate peak_live_bytes;
    double small_peak_bytes; // of its blocks under 128 KiB; 0 if that was not recorded
    // Only of an untraced process.
    bool is_main;
    unsigned heaps;
    uint64_t address; // of its first heap
    uint64_t mapped_bytes;
    struct figure least_free_bytes; // resident; what was not read may be free too
};

// glibc raises its mmap threshold to the size of a mapped block that is freed.
struct model_drift {
    uint64_t freed_bytes; // the largest such block so far, or 0
    uint64_t time_ns;
    size_t site;             // the stack of that free
    uint64_t heap_blocks;    // of 128 KiB or more, that came from an arena's heap
    int64_t heap_peak_bytes; // in those blocks
};
