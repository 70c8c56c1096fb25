#include "analysis/ceilings.h"

#include "analysis/demand.h"
#include "analysis/thresholds.h"

#include <sys/mman.h>

// Growth from start-up, thread exits and the allocator's own tables also happens outside malloc,
// but is a small part of the whole.
static double direct_call_bytes(const struct analysis *analysis)
{
    static const enum wire_kernel_call growth[] = {WIRE_MMAP, WIRE_BRK};
    double outside = 0, all = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(growth); i++) {
        const struct model_calls *calls =
            analysis->model->kernel.by_place[growth[i]][WIRE_BY_ALLOCATOR];
        outside +=
            (double)calls[WIRE_INSIDE_NOTHING].bytes + (double)calls[WIRE_INSIDE_BACKGROUND].bytes;
        for (unsigned inside = 0; inside < WIRE_INSIDES; inside++)
            all += (double)calls[inside].bytes;
    }
    return !model_allocator(analysis->model)->is_libc && outside >= all / 5 ? outside : 0;
}

// With no history, the peak of the whole was at least what is in use now, and what the largest
// arena has come to. Only whole pages count, since holes between live blocks are another fault.
static double overlap_of_now(const struct analysis *analysis)
{
    double all = 0, largest = 0, live = 0;
    for (size_t i = 0; i < analysis->arenas.count; i++) {
        const struct arena *arena = &analysis->arenas.items[i];
        all += figure_or_zero(arena->resident_bytes);
        live += figure_or_zero(arena->live_bytes);
        largest = fmax(largest, arena->resident_bytes.value);
    }
    return fmin(all - fmax(largest, live), figure_or_zero(analysis->end->rows[LEDGER_RETAINED]));
}

static void sum_arena_peaks(const struct analysis *analysis, struct ceilings *ceilings)
{
    if (analysis->arenas.count < 2)
        return;
    if (!model_knows_past(analysis->model)) {
        ceilings->arena_peaks_bytes = NAN;
        ceilings->arena_overlap_bytes = analysis->end ? overlap_of_now(analysis) : 0;
        return;
    }
    struct figure sum = figure_exact(0);
    for (size_t i = 0; i < analysis->arenas.count; i++)
        sum = figure_sum(sum, analysis->arenas.items[i].peak_live_bytes);
    double whole = (double)analysis->model->peak_live_bytes;
    ceilings->arena_peaks_bytes = sum.value;
    // Without samples, nothing speaks against the arenas.
    ceilings->arena_overlap_bytes = !figure_is_observed(sum)        ? INFINITY
                                    : sum.value - whole > sum.error ? 1.25 * (sum.value - whole)
                                                                    : 0;
}

// A thread keeps up to tcache_count blocks of each size up to 1,032 bytes, in steps of 16, and no
// more than it has freed. A refill can also put blocks there, but only of sizes in use.
static double tcache_bound_bytes(const struct model_thread *thread, double count, double header)
{
    enum { LARGEST_BYTES = 1032, STEP_BYTES = 16 };
    double bytes = 0;
    for (unsigned i = 0; i <= wire_size_class(LARGEST_BYTES); i++) {
        const struct model_counts *counts = &thread->classes[i];
        double top = fmin((double)wire_size_class_max_bytes(i), LARGEST_BYTES);
        double sizes = i ? ceil((top - (double)wire_size_class_max_bytes(i - 1)) / STEP_BYTES) : 1;
        double frees = (double)counts->frees;
        if (frees > 0)
            bytes += fmin(sizes * count, frees) *
                     (fmin((double)counts->freed_bytes / frees, top) + header);
    }
    return bytes;
}

static double tcache_bytes(const struct model *model)
{
    double count = model_tuning(model).cached_blocks, bytes = 0;
    if (count == 0 || model->threads.count < 2)
        return 0;
    for (size_t i = 0; i < model->threads.count; i++)
        bytes += tcache_bound_bytes(&model->threads.items[i], count,
                                    model->backend.block_overhead_bytes);
    return bytes / (double)(model->threads.count - 1); // one slot is the shared one
}

// The trace lists only the modules that a stack ran through, hence the allowance.
static double code_bytes(const struct model *model)
{
    double bytes = 64 << 20;
    for (size_t i = 0; i < model->modules.count; i++)
        bytes += (double)model->modules.items[i].file_bytes;
    return bytes;
}

struct ceilings ceilings_gather(const struct analysis *analysis)
{
    struct ceilings ceilings = {
        .direct_call_bytes = direct_call_bytes(analysis),
        .tcache_bytes = tcache_bytes(analysis->model),
        .code_bytes = code_bytes(analysis->model),
    };
    sum_arena_peaks(analysis, &ceilings);
    return ceilings;
}

// glibc's are only bounded, and a bound is evidence only where it covers most of what is free.
struct figure ceilings_thread_cache_bytes(const struct ceilings *ceilings,
                                          const struct ledger *ledger)
{
    if (figure_is_observed(ledger->thread_cache_bytes))
        return ledger->thread_cache_bytes;
    double bound = ceilings->tcache_bytes * ledger->survey->tick.threads;
    return bound >= ledger->held_bytes.value / 2 ? figure_bound(bound) : figure_exact(0);
}

// Without smaps: what is resident beyond one page for each fault came in huge pages.
struct figure ceilings_huge_page_bytes(const struct analysis *analysis, const struct ledger *ledger)
{
    const struct model *model = analysis->model;
    const struct model_tick *tick = &ledger->survey->tick;
    if (figure_is_observed(ledger->huge_page_bytes))
        return ledger->huge_page_bytes;
    if (model->process.huge_pages != WIRE_THP_ALWAYS &&
        !model->kernel.by_advice[MADV_HUGEPAGE].calls)
        return figure_exact(0);
    double anon = (double)tick->rss_anon_bytes;
    double inherited = model_inherits(model) && model->ticks.count
                           ? (double)model->ticks.items[0].rss_anon_bytes
                           : 0;
    double least =
        fmax(anon - inherited - (double)tick->minor_faults * model->process.page_bytes, 0);
    return (struct figure){least, anon - least};
}

struct figure ceilings_untouched_huge_bytes(const struct analysis *analysis,
                                            const struct ledger *ledger)
{
    struct figure huge = ceilings_huge_page_bytes(analysis, ledger);
    return figure_is_observed(ledger->blank_bytes) ? figure_at_most(ledger->blank_bytes, huge)
                                                   : NOT_OBSERVED;
}

// Either kind may lie inside the other, so only the larger counts.
struct figure ceilings_drift_bytes(const struct analysis *analysis, const struct ledger *ledger)
{
    double threshold = thresholds_at(analysis->model, ledger->time_ns).raised_to_bytes;
    if (threshold == 0)
        return figure_exact(0);
    double first = model_tuning(analysis->model).first_threshold_bytes;
    double arenas = MAX(ledger->survey->arena_count, 1);
    double tops = figure_or_zero(ledger->arena_top_bytes) - arenas * first;
    double blocks = (double)analysis->model->drift.heap_peak_bytes -
                    demand_bytes_in_sizes(analysis, ledger, first, threshold);
    if (tops >= blocks)
        return (struct figure){fmax(tops, 0), ledger->arena_top_bytes.error};
    return (struct figure){fmax(blocks, 0), ledger->rows[LEDGER_RETAINED].error};
}

double ceilings_data_file_bytes(const struct ceilings *ceilings, const struct ledger *ledger)
{
    double files = ledger->rows[LEDGER_FILES].value;
    return files > ceilings->code_bytes ? files - fmin(ceilings->code_bytes, files / 10) : 0;
}

struct figure ceilings_outside_bytes(const struct ceilings *ceilings, const struct ledger *ledger)
{
    const struct figure *rows = ledger->rows;
    struct figure bytes = figure_sum(rows[LEDGER_PROGRAM_MAPPINGS],
                                     figure_sum(rows[LEDGER_STACKS], rows[LEDGER_STATIC_DATA]));
    double files = ceilings_data_file_bytes(ceilings, ledger);
    return figure_sum(bytes,
                      (struct figure){files, files > 0 ? rows[LEDGER_FILES].value - files : 0});
}

double ceilings_tiny_block_bytes(const struct analysis *analysis)
{
    enum { LARGEST_FAST_BYTES = 120 };
    if (model_is_walked(analysis->model))
        return (double)analysis->model->layout->walk.fast_bytes;
    double bytes = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site_usage *usage = &analysis->sites.items[i].usage;
        if (usage->max_requested_bytes <= LARGEST_FAST_BYTES)
            bytes += fmin(usage->peak_live_bytes.value, usage->freed_bytes);
    }
    return bytes;
}
