#include "model/trace/fill.h"
#include "wire/less.h"

static void add_calls(struct model_calls *sum, const struct wire_call_totals *part)
{
    sum->calls += part->calls;
    sum->bytes += part->bytes;
    sum->ns += part->ns;
}

static void add_releases(struct model_releases *sum, const struct wire_release_totals *part)
{
    sum->advised_bytes += part->advised_bytes;
    sum->first_bytes += part->first_bytes;
    sum->reused_bytes += part->reused_bytes;
    sum->readvised_bytes += part->readvised_bytes;
    sum->unjudged_bytes += part->unjudged_bytes;
    sum->estimated_bytes += part->estimated_bytes;
    sum->readvising_calls += part->readvising_calls;
    sum->refaulted_bytes += part->refaulted_bytes;
    sum->refaulting_calls += part->refaulting_calls;
    sum->readvising_ns += part->readvising_ns;
    sum->refaulting_ns += part->refaulting_ns;
}

static struct model_stall stall_of(const struct wire_stall *from)
{
    return (struct model_stall){SAME(time_ns), SAME(duration_ns), SAME(bytes), SAME(calls),
                                SAME(tid)};
}

static struct model_release release_of(const struct wire_release_point *from)
{
    return (struct model_release){SAME(number), SAME(time_ns), SAME(address), SAME(bytes),
                                  SAME(readvised_bytes)};
}

// Version 1 timed stalls by the wall clock, so they are held to what their bytes can have cost. Its
// ticks lack them, so all later time in the kernel is taken to have been stalls.
static void estimate_old_stalls(struct model *model)
{
    struct model_kernel *kernel = &model->kernel;
    const struct model_stalls *frees = &kernel->stalls[WIRE_STALL_IN_FREE];
    double most_ns =
        (double)frees->count * (double)frees->longest.bytes / 1024 * KERNEL_COSTLY_NS_PER_KIB;
    if ((double)kernel->stall_ns > most_ns)
        kernel->stall_ns = (uint64_t)most_ns;
    uint64_t all_ns = 0;
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
        all_ns += kernel->by_call[call].ns;
    for (size_t i = 0; i < model->ticks.count; i++) {
        struct model_tick *tick = &model->ticks.items[i];
        tick->stall_ns = wire_less(kernel->stall_ns, wire_less(all_ns, tick->kernel_ns));
    }
}

static void read_stalls(struct model *model, const struct wire_header *header)
{
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++) {
        const struct wire_stalls *from = &header->kernel.stalls_in[place];
        model->kernel.stalls[place] =
            (struct model_stalls){stall_of(&from->longest), SAME(count), SAME(ns)};
        model->kernel.stall_ns += from->ns;
    }
    if (header->version == 1)
        estimate_old_stalls(model);
}

void fill_kernel(struct model *model, const struct trace *trace)
{
    const struct wire_kernel_totals *from = &trace->header.kernel;
    struct model_kernel *kernel = &model->kernel;
    *kernel = (struct model_kernel){
        SAME(release_calls),
        SAME(forgotten_bytes),
        SAME(long_stalls),
    };
    memcpy(kernel->failures, from->failures, sizeof kernel->failures);
    memcpy(kernel->latencies, from->latencies, sizeof kernel->latencies);
    for (unsigned advice = 0; advice < WIRE_ADVICES; advice++)
        add_calls(&kernel->by_advice[advice], &from->by_advice[advice]);
    for (unsigned origin = 0; origin < WIRE_ORIGINS; origin++) {
        add_releases(&kernel->releases_by_origin[origin], &from->releases[origin]);
        add_releases(&kernel->releases, &from->releases[origin]);
        for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
            for (unsigned inside = 0; inside < WIRE_INSIDES; inside++) {
                add_calls(&kernel->by_place[call][origin][inside],
                          &from->calls[call][origin][inside]);
                add_calls(&kernel->by_call[call], &from->calls[call][origin][inside]);
            }
    }
    read_stalls(model, &trace->header);
    FILL_EACH(releases, release_of);
}
