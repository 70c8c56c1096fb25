// The most that each narrow cause could account for, judged by its own signs alone. causes.h sets
// these against the memory that is really free.
#pragma once

#include "analysis/analysis.h"

// What holds for the whole run.
struct ceilings {
    double direct_call_bytes;   // that the allocator took from the kernel outside malloc and new
    double arena_peaks_bytes;   // the sum of the arenas' own peaks
    double arena_overlap_bytes; // how far that may exceed the peak of the whole
    double tcache_bytes;        // the most that a thread's cache in glibc can hold, on average
    double code_bytes;          // how much of the mapped files may be code
};

struct ceilings ceilings_gather(const struct analysis *analysis);

struct figure ceilings_thread_cache_bytes(const struct ceilings *ceilings,
                                          const struct ledger *ledger);

struct figure ceilings_huge_page_bytes(const struct analysis *analysis,
                                       const struct ledger *ledger);

// Resident only because a neighbour in the same huge page was touched.
struct figure ceilings_untouched_huge_bytes(const struct analysis *analysis,
                                            const struct ledger *ledger);

// Free bytes that glibc would have given back under its first thresholds.
struct figure ceilings_drift_bytes(const struct analysis *analysis, const struct ledger *ledger);

// The program's own mappings, stacks and static data, and mapped files that are not code.
struct figure ceilings_outside_bytes(const struct ceilings *ceilings, const struct ledger *ledger);
double ceilings_data_file_bytes(const struct ceilings *ceilings, const struct ledger *ledger);

// Freed in blocks that are small enough for glibc's fast bins.
double ceilings_tiny_block_bytes(const struct analysis *analysis);
