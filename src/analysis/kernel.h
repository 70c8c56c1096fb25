// What the kernel memory calls of a trace add up to: their totals, what became of the pages that
// they gave back, and what that cost. Pure: reads a trace and fills a struct.
#pragma once

#include "model/model.h"

// A stretch of the run, in the trace's own time.
struct kernel_window {
    uint64_t from_ns, to_ns;
};

// A stretch of the release series in which one range is advised over and over, longer each time,
// until it has at least doubled.
struct kernel_climb {
    bool found;
    uint64_t first_number, last_number; // of its calls
    uint64_t first_bytes, last_bytes;   // their lengths
    uint64_t fixed_address;             // the end of the range that does not move
    bool grows_down;                    // so `fixed_address` is its upper end
};

// Where the calls that give memory back spent most of their time, over the whole run.
struct kernel_releaser {
    enum wire_kernel_call call;
    enum wire_origin origin; // the one with more readvised and refaulted bytes
    enum wire_inside inside;
    uint64_t mean_bytes;
};

struct kernel_analysis {
    // Why the allocator's calls were not seen, or NULL. With a reason, show none of the figures.
    const char *not_observed;
    // What the figures leave out although the allocator's calls were seen, or NULL.
    const char *caveat;

    // A window is widened to the ticks on either side of it; these are the times in force.
    bool windowed;
    uint64_t from_ns, to_ns;

    uint64_t calls, ns; // of every kind
    struct model_calls madvise;
    uint64_t readvised_bytes; // advised away again, although nothing used them in between
    uint64_t refaulted_bytes; // given back, faulted in, and given back again within a second
    uint64_t fresh_bytes; // advised for the first time, or after use; all but the readvised ones
    bool readvised_known; // false if no advised page could be judged
    bool readvised_estimated; // some pages were judged by the census, as after MADV_FREE

    uint64_t stall_ns, long_stalls; // inside any call of the allocator

    bool has_cpu; // the trace has a tick, so the rest of this group holds
    uint64_t user_ns, system_ns, minor_faults;
    uint64_t cpu_ns;
    // Calls are timed by the wall clock, which also runs while a thread waits for a core or a lock.
    // As costs in CPU time, none of the following exceeds system_ns by more than a timer tick.
    uint64_t calls_cpu_ns;
    uint64_t readvising_ns;    // in calls where more than half the bytes were readvised
    uint64_t refaulting_ns;    // in calls that gave back refaulted pages
    uint64_t refault_fault_ns; // an estimate: in the faults on refaulted_bytes
    uint64_t reuse_fault_ns;   // an estimate: in the faults on all pages used again after advice

    struct kernel_releaser releaser;
    bool has_detail; // false in a window, since ticks do not keep it
    struct model_kernel detail;

    // An even spread of the MADV_DONTNEED and MADV_FREE calls, by number. Borrowed from the trace.
    const struct model_release *points;
    size_t point_count;
    struct kernel_climb climb;
};

// Spans that fall empty in random order, and are advised again with each merge, have each page
// advised about 2 ln n times: under 30, even for a million spans. In address order it is n / 2.
enum { KERNEL_STORM_RATIO = 32 };

// `window` is NULL for the whole run. The result owns nothing, and lives as long as the trace.
void kernel_analyse(struct kernel_analysis *kernel, const struct model *model,
                    const struct kernel_window *window);

// Whether KERNEL_STORM_RATIO bytes were readvised for each fresh one, whatever that cost. Pages
// that go back and forth beside an idle range, which is advised with them but never grows, are no
// storm.
bool kernel_is_storm(const struct kernel_analysis *kernel);

// The upper end of a latency bucket, or UINT64_MAX for the last one.
uint64_t kernel_latency_max_ns(unsigned bucket);

struct kernel_label {
    char text[32];
};

// Of an entry of by_advice, and unlike every other's: "MADV_FREE", "advice 27" or "other advice".
struct kernel_label kernel_advice_label(unsigned advice);

static inline bool kernel_is_mostly_readvised(const struct model_release *point)
{
    return point->readvised_bytes > point->bytes / 2;
}
