// Takes a survey: asks which pages of each range are resident, and sets the answer against the
// census and the samples. The shim runs it from inside and the collector from outside, on the same
// tables. It works in short steps, allocates nothing, and trusts no index in the tables.
// One thread at a time may use a surveyor.
#pragma once

#include "wire/format.h"
#include "wire/mapping_tally.h"

enum { WIRE_SURVEY_STEP_PAGES = 8192, WIRE_SURVEY_MAX_SITES = 8192 };

struct wire_survey_source {
    void *context;
    size_t page_bytes;
    // Finds the first range that ends above `address`.
    bool (*next_range)(void *context, uint64_t address, struct wire_range *range);
    // Sets bit 0 of one byte per page, as mincore does. False if the range is gone. NULL if
    // there is no way to ask.
    bool (*residency)(void *context, uint64_t address, size_t pages, unsigned char *resident);
    // The same for a mapped file, of which only the pages that were written count.
    bool (*written)(void *context, uint64_t address, size_t pages, unsigned char *resident);
    struct wire_range main_stack; // from wire_main_stack()
    // A census window's word, or 0. NULL when there is no census.
    uint64_t (*window)(void *context, uint64_t number);
    // Whether a page was given back with MADV_FREE and not used since. May be NULL.
    bool (*is_lazy)(void *context, uint64_t address);
    // Where a glibc arena's top chunk starts, or 0 if that is not known. May be NULL.
    uint64_t (*arena_top)(void *context, unsigned arena);
    const struct glibc_layout *glibc; // if that ever gives one
    const struct wire_sample *samples;
    size_t sample_count;
    // Whether the 4 KiB at a resident address hold only zeros. May be NULL.
    bool (*is_blank)(void *context, uint64_t address);
    uint64_t anonymous_bytes; // about how many are resident, to space the questions of is_blank
    // Copies some of the heap. May be NULL.
    bool (*read)(void *context, uint64_t address, void *copy, size_t bytes);
};

struct wire_surveyor {
    struct wire_survey survey; // the result; `tick` and the backend's figures are the caller's
    uint64_t address;          // ranges are done up to here
    unsigned arena;            // and the tops of the arenas
    size_t sample;             // and samples up to here
    bool stack_done, ranges_done;
    uint64_t empty_bytes[WIRE_OWNERS]; // asked about, and found all but unused
    struct wire_leap {
        uint64_t empty_bytes; // since the last part of the current range that was in use
        uint64_t from;        // where the latest leap began, if the last step ended in one
        uint64_t used_at;     // a part ahead that is known to be in use
    } leap;
    uint64_t top_bytes; // resident since the last live window of the current range
    size_t pages_to_probe;
    unsigned site_count;
    uint64_t arena_resident_bytes[WIRE_MAX_ARENAS];
    float arena_live_bytes[WIRE_MAX_ARENAS];
    struct wire_mapping_tally mappings;
    float site_live_bytes[WIRE_SURVEY_MAX_SITES];
    float site_pinned_bytes[WIRE_SURVEY_MAX_SITES];
    unsigned char resident[WIRE_SURVEY_STEP_PAGES];
};

// The first thread's stack, whose size is the address space that a tick gives for it. It is empty
// where the trace does not say where that ends.
struct wire_range wire_main_stack(const struct wire_process *process, const struct wire_tick *tick);

// The surveyor must be all zeros before its first use.
void wire_survey_begin(struct wire_surveyor *surveyor);

// Does some tens of microseconds of work. Returns true when the survey is complete.
bool wire_survey_step(struct wire_surveyor *surveyor, const struct wire_survey_source *source);

// Counts the resident pages in what `residency` gave.
size_t wire_count_resident(const unsigned char *resident, size_t pages);
