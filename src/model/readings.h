// The model's run over time: ticks, which are cheap, surveys, which explain a tick's RSS, and
// marks.
#pragma once

#include "model/table.h"
#include "wire/names.h"

// Far above any real RSS. It keeps a damaged trace's sums exact in a double.
#define MODEL_MOST_BYTES 0x1p48

// RSS leaves out the tracer's own pages. Counters run from the start of the trace.
struct model_tick {
    uint64_t time_ns;
    bool has_rss;      // /proc was readable, so the next three lines hold
    bool from_outside; // taken by a collector, and not by the shim
    uint32_t threads;
    uint64_t rss_bytes, rss_anon_bytes, rss_file_bytes, rss_shared_bytes;
    uint64_t rss_peak_bytes, vsz_bytes,
        main_stack_bytes;            // the first is the kernel's high-water mark
    int64_t live_bytes, live_blocks; // usable; with what a fork child inherited
    uint64_t allocations, allocated_bytes;
    uint64_t user_ns, system_ns, minor_faults;
    uint64_t kernel_calls, kernel_ns;
    uint64_t madvise_calls, madvise_bytes, madvise_ns;
    uint64_t readvised_bytes, refaulted_bytes;
    uint64_t stall_ns, long_stalls;
};

// What the census saw in the allocator's memory. Each byte stands for WIRE_CENSUS_WEIGHT.
struct model_census {
    uint64_t live_bytes;       // in resident pages, with their headers
    uint64_t untouched_bytes;  // live, in pages that are not resident
    uint64_t retained_bytes;   // resident pages with nothing live
    uint64_t lazy_bytes;       // the same, but given back with MADV_FREE and not used since
    uint64_t fragmented_bytes; // free, in resident pages that hold something live
};

struct model_share {
    size_t site;
    double bytes;
};
typedef MODEL_TABLE(struct model_share) model_shares; // largest first

// The accessible ranges of one kind that one site mapped. Site 0 stands for the rest of a kind.
struct model_mapping_sum {
    size_t site;
    enum wire_mapping_kind kind;
    double ranges, mapped_bytes;
    double resident_bytes; // 0 for shared memory
};

struct model_arena_reading {
    double resident_bytes;
    double live_bytes; // from the samples
};

// Free memory that glibc would have given back but for freed blocks in a cache above it.
struct model_cached_top {
    uint64_t pinned_bytes;
    uint32_t blocks, fast_blocks; // the latter are small enough for a fast bin
};

struct model_survey {
    struct model_tick tick; // when the scan ended
    bool has_census, has_thread_caches, has_smaps, has_mappings;
    bool has_exact_tops; // of the thread arenas; the main one's is from the census
    bool is_blind;       // every range was skipped, and the census took each page for resident
    bool has_more_sites; // than live_sites has room for
    bool lacks_owners;   // the allocator's memory cannot be told from the program's: both are 0
    uint32_t arena_count;
    uint64_t resident_bytes[WIRE_OWNERS];
    uint64_t skipped_bytes[WIRE_OWNERS]; // of address space, which may hold more
    struct model_census census;
    uint64_t arena_top_bytes; // resident in the free top chunk of each glibc arena
    uint64_t sampled_requested_bytes, sampled_usable_bytes; // of the live samples, weighted
    uint64_t thread_cache_bytes;                            // as the backend reports them
    uint64_t smaps_lazy_free_bytes, smaps_huge_bytes, smaps_swap_bytes;
    // Of a spread of resident pages, how many hold only zeros: what a huge page brought in and
    // nothing wrote. Asked only when there seem to be huge pages.
    uint16_t probed_pages[WIRE_OWNERS], blank_pages[WIRE_OWNERS];
    model_shares live_sites;    // the largest only
    model_shares pinning_sites; // the free bytes in partly used pages near each one's samples
    MODEL_TABLE(struct model_mapping_sum) mappings; // the program's own, and stacks
    MODEL_TABLE(struct model_arena_reading) arenas; // one for each of the model's, or none
    struct model_cached_top cached_top;
};

// From malltrace_mark().
struct model_mark {
    uint64_t time_ns;
    uint32_t tid;
    char *label;
};
