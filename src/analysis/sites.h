// Who allocates: each distinct stack, and the stacks grouped by the first caller that is not a
// wrapper of the allocator. All bytes are usable bytes unless the name says otherwise.
#pragma once

#include "analysis/ledger.h"
#include "symbols/symbols.h"

struct site_usage {
    uint64_t samples;
    struct figure allocated_bytes;
    struct figure live_bytes;      // when the trace ends
    struct figure peak_live_bytes; // its own peak; for a caller, the sum of its sites' peaks
    struct figure bytes_at_start, bytes_at_peak, bytes_at_end; // at those ledgers
    double allocated_blocks, live_blocks, requested_bytes;
    struct model_block_sums owned;             // allocated or inherited, for the mean sizes
    double freed_bytes, freed_elsewhere_bytes; // the latter by another thread
    uint64_t min_requested_bytes, max_requested_bytes;
    uint64_t first_time_ns, last_time_ns; // of its samples
    double freed_blocks[WIRE_LIFETIME_DECADES];
};

struct caller;

struct site {
    size_t index;   // in the trace, and for symbols_of_site(), which gives its frames
    bool cut_short; // the stack went on beyond its frames
    struct site_usage usage;
    const struct caller *caller; // NULL for a site too small to have been named
};

struct caller {
    const char *label;   // "(no stack)" for the samples that have none
    const char *through; // the wrapper that it called, such as "my_malloc", or NULL
    struct site_usage usage;
    // The ways into it, largest first. `label` is the frame that tells one from the others.
    struct route {
        const char *label; // may be NULL
        double bytes;      // at the peak ledger, or at their own peaks if there is none
    } routes[3];
    size_t route_count;
};

struct sites {
    struct site *items; // those with a sample, the largest peak first
    size_t count;
    struct caller *callers; // by bytes at the peak ledger, then by their own peaks
    size_t caller_count;
    struct site **by_index; // one for each of the trace's sites; NULL if it has no sample
};

// Any ledger may be NULL. Labels belong to the model's symbols.
void sites_read(const struct model *model, const struct ledger *start, const struct ledger *peak,
                const struct ledger *end, struct sites *sites);
void sites_clear(struct sites *sites);

// What a site had alive at a ledger's moment.
struct figure site_bytes_at(const struct model *model, size_t site, const struct ledger *ledger);

// The mean usable and requested size of a block.
double site_usage_block_bytes(const struct site_usage *usage);
double site_usage_request_bytes(const struct site_usage *usage);

// The decade of lifetimes by whose end half of the freed blocks were freed, or -1 if none was.
int site_usage_median_decade(const struct site_usage *usage);
