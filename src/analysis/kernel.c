#include "analysis/kernel.h"

#include "analysis/kernel_climb.h"
#include "wire/less.h"
#include "wire/names.h"

#include <string.h>
#include <sys/mman.h>

uint64_t kernel_latency_max_ns(unsigned bucket)
{
    return bucket < WIRE_LATENCY_BUCKETS - 1 ? UINT64_C(256) << bucket : UINT64_MAX;
}

struct kernel_label kernel_advice_label(unsigned advice)
{
    struct kernel_label label = {"other advice"};
    if (g_str_has_prefix(wire_advice_name(advice), "MADV_"))
        g_strlcpy(label.text, wire_advice_name(advice), sizeof label.text);
    else if (advice < WIRE_ADVICES - 1)
        g_snprintf(label.text, sizeof label.text, "advice %u", advice);
    return label;
}

// The model's totals, which are never behind, in the form of a tick.
static struct model_tick end_of_run(const struct model *model, const struct model_kernel *detail)
{
    struct model_tick end = {0};
    if (model->ticks.count)
        end = model->ticks.items[model->ticks.count - 1];
    end.time_ns = model->duration_ns;
    end.kernel_calls = end.kernel_ns = 0;
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++) {
        end.kernel_calls += detail->by_call[call].calls;
        end.kernel_ns += detail->by_call[call].ns;
    }
    end.madvise_calls = detail->by_call[WIRE_MADVISE].calls;
    end.madvise_bytes = detail->by_call[WIRE_MADVISE].bytes;
    end.madvise_ns = detail->by_call[WIRE_MADVISE].ns;
    end.readvised_bytes = detail->releases.readvised_bytes;
    end.refaulted_bytes = detail->releases.refaulted_bytes;
    end.stall_ns = detail->stall_ns;
    end.long_stalls = detail->long_stalls;
    return end;
}

static void narrow(const struct model *model, const struct kernel_window *window,
                   struct model_tick *first, struct model_tick *last)
{
    for (size_t i = 0; i < model->ticks.count; i++) {
        const struct model_tick *tick = &model->ticks.items[i];
        if (tick->time_ns <= window->from_ns) {
            *first = *tick;
        } else if (tick->time_ns >= window->to_ns) {
            *last = *tick;
            return;
        }
    }
}

static void take_difference(struct kernel_analysis *kernel, const struct model_tick *first,
                            const struct model_tick *last)
{
    kernel->from_ns = first->time_ns;
    kernel->to_ns = MAX(first->time_ns, last->time_ns);
    kernel->calls = wire_less(last->kernel_calls, first->kernel_calls);
    kernel->ns = wire_less(last->kernel_ns, first->kernel_ns);
    kernel->madvise.calls = wire_less(last->madvise_calls, first->madvise_calls);
    kernel->madvise.bytes = wire_less(last->madvise_bytes, first->madvise_bytes);
    kernel->madvise.ns = wire_less(last->madvise_ns, first->madvise_ns);
    kernel->readvised_bytes = wire_less(last->readvised_bytes, first->readvised_bytes);
    kernel->refaulted_bytes = wire_less(last->refaulted_bytes, first->refaulted_bytes);
    kernel->stall_ns = wire_less(last->stall_ns, first->stall_ns);
    kernel->long_stalls = wire_less(last->long_stalls, first->long_stalls);
    kernel->user_ns = wire_less(last->user_ns, first->user_ns);
    kernel->system_ns = wire_less(last->system_ns, first->system_ns);
    kernel->minor_faults = wire_less(last->minor_faults, first->minor_faults);
}

static void select_points(struct kernel_analysis *kernel, const struct model *model)
{
    size_t first = 0, end = model->releases.count;
    while (kernel->windowed && first < end &&
           model->releases.items[first].time_ns < kernel->from_ns)
        first++;
    while (kernel->windowed && first < end &&
           model->releases.items[end - 1].time_ns > kernel->to_ns)
        end--;
    kernel->points = first < end ? &model->releases.items[first] : NULL;
    kernel->point_count = end - first;
    kernel->climb = kernel_find_climb(kernel->points, kernel->point_count);
}

static uint64_t scale(uint64_t value, uint64_t part, uint64_t whole)
{
    if (whole == 0)
        return 0;
    return part >= whole ? value : (uint64_t)((long double)value * part / whole);
}

// The kernel splits CPU time into user and system by sampling at its timer tick, so a short run can
// show no system time at all.
static uint64_t most_system_ns(const struct kernel_analysis *kernel)
{
    enum { TIMER_TICK_NS = 10 * 1000 * 1000 };
    return kernel->system_ns + MIN(kernel->user_ns, TIMER_TICK_NS);
}

// No clock times a page fault. System time outside the memory calls is shared out among the faults,
// within what a fault can plausibly cost: a server also spends system time on its sockets, and on a
// busy machine the calls' wall time can exceed all system time.
static uint64_t estimate_fault_ns(const struct kernel_analysis *kernel, uint64_t pages)
{
    enum { CHEAP_FAULT_NS = 500, COSTLY_FAULT_NS = 2000 };
    uint64_t faults = MIN(pages, kernel->minor_faults);
    uint64_t ns = scale(wire_less(kernel->system_ns, kernel->ns), faults, kernel->minor_faults);
    ns = MIN(MAX(ns, faults * CHEAP_FAULT_NS), faults * COSTLY_FAULT_NS);
    return MIN(ns, scale(most_system_ns(kernel), faults, kernel->minor_faults));
}

// A window gets the part of each whole-run figure that its bytes stand for.
static void weigh_costs(struct kernel_analysis *kernel, const struct model *model)
{
    enum { COSTLY_CALL_NS = 100 * 1000 };
    const struct model_kernel *detail = &kernel->detail;
    const struct model_releases *whole = &detail->releases;
    uint64_t page_bytes = MAX(model->process.page_bytes, 1);
    uint64_t other_bytes = wire_less(kernel->madvise.bytes, kernel->readvised_bytes);
    uint64_t whole_other_bytes =
        wire_less(detail->by_call[WIRE_MADVISE].bytes, whole->readvised_bytes);
    kernel->fresh_bytes =
        scale(whole->first_bytes + whole->reused_bytes, other_bytes, whole_other_bytes);
    // A page that is used again after MADV_FREE takes no fault.
    uint64_t faulted_bytes = scale(scale(whole->reused_bytes, other_bytes, whole_other_bytes),
                                   detail->by_advice[MADV_DONTNEED].bytes, whole->advised_bytes);

    kernel->has_cpu = model->ticks.count > 0;
    kernel->cpu_ns = kernel->user_ns + kernel->system_ns;
    kernel->calls_cpu_ns = MIN(kernel->ns, most_system_ns(kernel));
    kernel->readvising_ns =
        MIN(scale(whole->readvising_ns, kernel->readvised_bytes, whole->readvised_bytes),
            kernel->calls_cpu_ns);
    kernel->refaulting_ns =
        MIN(scale(whole->refaulting_ns, kernel->refaulted_bytes, whole->refaulted_bytes),
            kernel->calls_cpu_ns);
    kernel->refaulting_ns =
        MIN(kernel->refaulting_ns, whole->refaulting_calls * COSTLY_CALL_NS +
                                       kernel->refaulted_bytes / 1024 * KERNEL_COSTLY_NS_PER_KIB);
    kernel->refault_fault_ns = estimate_fault_ns(kernel, kernel->refaulted_bytes / page_bytes);
    kernel->reuse_fault_ns = estimate_fault_ns(kernel, faulted_bytes / page_bytes);
    kernel->readvising_ns =
        MIN(kernel->readvising_ns, most_system_ns(kernel) - kernel->reuse_fault_ns);
    kernel->refaulting_ns =
        MIN(kernel->refaulting_ns, most_system_ns(kernel) - kernel->refault_fault_ns);
}

static struct kernel_releaser find_releaser(const struct model_kernel *detail)
{
    static const enum wire_kernel_call calls[] = {WIRE_MADVISE, WIRE_MUNMAP, WIRE_BRK};
    const struct model_releases *program = &detail->releases_by_origin[WIRE_BY_PROGRAM];
    const struct model_releases *allocator = &detail->releases_by_origin[WIRE_BY_ALLOCATOR];
    bool by_program = program->readvised_bytes + program->refaulted_bytes >
                      allocator->readvised_bytes + allocator->refaulted_bytes;
    struct kernel_releaser releaser = {.origin = by_program ? WIRE_BY_PROGRAM : WIRE_BY_ALLOCATOR};
    uint64_t most_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        for (unsigned inside = 0; inside < WIRE_INSIDES; inside++) {
            const struct model_calls *made = &detail->by_place[calls[i]][releaser.origin][inside];
            bool grows_heap = calls[i] == WIRE_BRK && inside == WIRE_INSIDE_MALLOC;
            if (grows_heap || made->calls == 0 || made->ns <= most_ns)
                continue;
            most_ns = made->ns;
            releaser.call = calls[i];
            releaser.inside = inside;
            releaser.mean_bytes = made->bytes / made->calls;
        }
    }
    return releaser;
}

bool kernel_is_storm(const struct kernel_analysis *kernel)
{
    bool is_churn = !kernel->climb.found && kernel->refaulted_bytes > kernel->fresh_bytes / 2;
    return kernel->readvised_bytes / KERNEL_STORM_RATIO > kernel->fresh_bytes && !is_churn;
}

static void note_blind_spots(struct kernel_analysis *kernel, const struct model *model)
{
    const struct model_releases *releases = &kernel->detail.releases;
    kernel->readvised_known = releases->unjudged_bytes == 0 || releases->reused_bytes > 0 ||
                              releases->readvised_bytes > 0;
    kernel->readvised_estimated = releases->estimated_bytes > 0;
    if (!model->misses_libc_calls)
        return;
    if (!model_is_traced(model))
        kernel->not_observed = "the process is not traced";
    else if (model_allocator(model)->is_libc)
        kernel->not_observed = wire_limit_text(WIRE_LIMIT_NO_REDIRECT);
    else
        kernel->caveat = wire_limit_text(WIRE_LIMIT_NO_REDIRECT);
}

void kernel_analyse(struct kernel_analysis *kernel, const struct model *model,
                    const struct kernel_window *window)
{
    *kernel = (struct kernel_analysis){.windowed = window != NULL, .has_detail = window == NULL};
    kernel->detail = model->kernel;
    note_blind_spots(kernel, model);

    struct model_tick first = {0}, last = end_of_run(model, &kernel->detail);
    if (window)
        narrow(model, window, &first, &last);
    take_difference(kernel, &first, &last);
    select_points(kernel, model);
    weigh_costs(kernel, model);
    kernel->releaser = find_releaser(&kernel->detail);
    if (!kernel->has_detail)
        kernel->detail = (struct model_kernel){0};
}
