// The run over time: ticks, which are cheap, surveys, which explain a tick's RSS, and marks.
//
// All are sealed records. Their sections thin out with age, keeping the highest RSS of each
// stretch, and of ticks the lowest live bytes too. They may hold a record twice. A reader takes
// every sealed one, sorts by time and drops the repeats.
#pragma once

#include "wire/cached_top.h"
#include "wire/census.h"
#include "wire/kernel.h"
#include "wire/samples.h"

enum wire_tick_flag {
    WIRE_TICK_HAS_RSS = 1 << 0,      // /proc was readable: the rss_*, vsz and threads fields hold
    WIRE_TICK_AT_EXIT = 1 << 1,      // taken after the program's own teardown, or at exec
    WIRE_TICK_FROM_OUTSIDE = 1 << 2, // taken by a collector
};

// The rss_* fields leave out the tracer's own pages. Counters run from the start of the trace.
struct wire_tick {
    uint64_t seal;
    uint64_t time_ns;
    uint32_t flags;
    uint32_t threads;
    uint64_t rss_anon_bytes, rss_file_bytes, rss_shared_bytes;
    uint64_t rss_peak_bytes; // the kernel's high-water mark, less the tracer's pages as of now
    uint64_t vsz_bytes;
    uint64_t main_stack_bytes;
    uint64_t tracer_bytes;
    int64_t live_bytes; // usable; includes what a fork child inherited
    int64_t live_blocks;
    uint64_t allocations; // with more than 64 threads, this and live_blocks lag by a few ticks
    uint64_t allocated_bytes;
    uint64_t user_ns, system_ns;
    uint64_t minor_faults;
    uint64_t kernel_calls, kernel_ns;
    uint64_t madvise_calls, madvise_bytes, madvise_ns;
    uint64_t readvised_bytes, refaulted_bytes;
    uint64_t stall_ns, long_stalls;
};

static inline uint64_t wire_tick_rss_bytes(const struct wire_tick *tick)
{
    return tick->rss_anon_bytes + tick->rss_file_bytes + tick->rss_shared_bytes;
}

static inline void wire_tick_add_kernel_totals(struct wire_tick *tick,
                                               const struct wire_kernel_totals *kernel)
{
    for (unsigned origin = 0; origin < WIRE_ORIGINS; origin++) {
        tick->readvised_bytes += kernel->releases[origin].readvised_bytes;
        tick->refaulted_bytes += kernel->releases[origin].refaulted_bytes;
        for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
            for (unsigned inside = 0; inside < WIRE_INSIDES; inside++) {
                tick->kernel_calls += kernel->calls[call][origin][inside].calls;
                tick->kernel_ns += kernel->calls[call][origin][inside].ns;
            }
    }
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++)
        tick->stall_ns += kernel->stalls_in[place].ns;
    tick->long_stalls += kernel->long_stalls;
    for (unsigned advice = 0; advice < WIRE_ADVICES; advice++) {
        tick->madvise_calls += kernel->by_advice[advice].calls;
        tick->madvise_bytes += kernel->by_advice[advice].bytes;
        tick->madvise_ns += kernel->by_advice[advice].ns;
    }
}

enum wire_survey_flag {
    WIRE_SURVEY_HAS_CENSUS = 1 << 0,
    WIRE_SURVEY_HAS_THREAD_CACHES = 1 << 1,
    WIRE_SURVEY_HAS_SMAPS = 1 << 2, // the smaps_* fields hold; only a collector reads them
    WIRE_SURVEY_STRIDED = 1 << 3,   // version 1: a vast range's residency is estimated from parts
    WIRE_SURVEY_HAS_EXACT_TOPS = 1 << 4, // of the arenas whose address is known
    WIRE_SURVEY_HAS_MAIN_STACK = 1 << 5, // it is part of WIRE_OWNER_STACK
    WIRE_SURVEY_BLIND = 1 << 6, // all ranges were skipped; the census took each page for resident
    WIRE_SURVEY_HAS_MAPPINGS = 1 << 7,
};

enum { WIRE_SURVEY_SITES = 24, WIRE_SURVEY_PINNING_SITES = 8, WIRE_SURVEY_MAPPINGS = 32 };

struct wire_site_share {
    uint32_t site;
    uint32_t kib; // 0 ends the list
};

// The accessible ranges of one kind that one site mapped.
struct wire_mapping_sum {
    uint64_t mapped_bytes;
    uint64_t resident_bytes; // 0 for shared memory, of which mincore tells what any process touched
    uint32_t ranges;
    uint16_t site;
    uint16_t kind; // enum wire_mapping_kind; 0 ends the list
};

// What the census windows in the allocator's ranges held. These are the bytes seen: each stands
// for about WIRE_CENSUS_WEIGHT. Live bytes include wire_backend.block_overhead_bytes.
struct wire_census_counts {
    uint64_t windows;          // with a resident page or a live byte
    uint64_t live_bytes;       // in resident pages
    uint64_t untouched_bytes;  // live, in pages that are not resident
    uint64_t retained_bytes;   // resident pages with nothing live
    uint64_t lazy_bytes;       // the same, but given back with MADV_FREE and not used since
    uint64_t fragmented_bytes; // free, in resident pages that hold something live
};

struct wire_survey {
    uint64_t seal;
    struct wire_tick tick; // when the scan ended; its own seal is unused
    uint32_t flags;
    uint32_t arena_count;
    uint64_t resident_bytes[WIRE_OWNERS]; // of the pages that were asked about
    struct wire_census_counts census;
    uint64_t arena_top_bytes; // resident in the free top chunk of each glibc arena
    uint64_t sampled_requested_bytes, sampled_usable_bytes; // of the live samples, weighted
    uint64_t thread_cache_bytes;                            // as the backend reports them
    uint64_t smaps_lazy_free_bytes, smaps_huge_bytes, smaps_swap_bytes;
    // Of a spread of resident pages, how many hold only zeros: what a huge page brought in and
    // nothing wrote. Asked only when there seem to be huge pages.
    uint16_t probed_pages[WIRE_OWNERS], blank_pages[WIRE_OWNERS];
    uint64_t reserved[2];
    struct wire_site_share live_sites[WIRE_SURVEY_SITES]; // largest first
    // The free bytes in partly used pages near each site's live samples, largest first.
    struct wire_site_share pinning_sites[WIRE_SURVEY_PINNING_SITES];
    struct {
        uint32_t resident_kib;
        uint32_t live_kib; // from the samples
    } arenas[WIRE_MAX_ARENAS];
    uint64_t skipped_bytes[WIRE_OWNERS]; // of address space, whose pages were not asked about
    uint64_t overfull_pages;             // of the census, with more live bytes than fit
    // The largest sites, then all the others of each kind as site 0.
    struct wire_mapping_sum mappings[WIRE_SURVEY_MAPPINGS];
    struct wire_cached_top cached_top; // of all glibc's arenas; zeros if nobody looked
};

// A label from malltrace_mark(). The first half of the section keeps the first marks, and the
// second half the latest.
struct wire_mark {
    uint64_t seal;
    uint64_t time_ns;
    uint32_t tid;
    char label[44];
};
