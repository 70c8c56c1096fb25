#include "model/trace/fill.h"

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

void fill_kernel(struct model *model, const struct trace *trace)
{
    const struct wire_kernel_totals *from = &trace->header.kernel;
    struct model_kernel *kernel = &model->kernel;
    *kernel = (struct model_kernel){
        .longest_stall = stall_of(&from->longest_stall),
        SAME(release_calls),
        SAME(forgotten_bytes),
        SAME(stalls),
        SAME(stall_ns),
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
    FILL_EACH(releases, release_of);
}
