#include "output/json/kernel.h"

#include "output/json/fields.h"
#include "wire/names.h"

#include <sys/mman.h>

static void put_if(bool observed, json_object *parent, const char *name, uint64_t value)
{
    if (observed)
        json_put_count(parent, name, value);
    else
        json_put_null(parent, name);
}

static void put_totals(json_object *parent, const struct model_calls *totals, bool observed)
{
    put_if(observed, parent, "calls", totals->calls);
    put_if(observed, parent, "bytes", totals->bytes);
    put_if(observed, parent, "ns", totals->ns);
}

static void put_by_advice(json_object *madvise, const struct model_kernel *detail)
{
    json_object *by_advice = json_put_object(madvise, "by_advice");
    for (unsigned advice = 0; advice < WIRE_ADVICES; advice++)
        if (detail->by_advice[advice].calls || advice == MADV_DONTNEED)
            put_totals(json_put_object(by_advice, kernel_advice_label(advice).text),
                       &detail->by_advice[advice], true);
}

static void put_madvise(json_object *root, const struct kernel_analysis *kernel)
{
    bool observed = !kernel->not_observed;
    json_object *madvise = json_put_object(root, "madvise");
    put_totals(madvise, &kernel->madvise, observed);
    put_if(observed && kernel->readvised_known, madvise, "readvised_bytes",
           kernel->readvised_bytes);
    if (observed && kernel->has_detail)
        put_by_advice(madvise, &kernel->detail);
    else
        json_put_null(madvise, "by_advice");
}

static void put_places(json_object *parent, const struct model_kernel *detail, unsigned call)
{
    json_object *places = json_put_array(parent, "places");
    for (unsigned origin = 0; origin < WIRE_ORIGINS; origin++) {
        for (unsigned inside = 0; inside < WIRE_INSIDES; inside++) {
            if (detail->by_place[call][origin][inside].calls == 0)
                continue;
            json_object *place = json_put_object(places, NULL);
            json_put_text(place, "origin", wire_origin_name(origin));
            json_put_text(place, "inside", wire_inside_name(inside));
            put_totals(place, &detail->by_place[call][origin][inside], true);
        }
    }
}

static void put_latencies(json_object *parent, const uint64_t *calls)
{
    json_object *latencies = json_put_array(parent, "latencies");
    for (unsigned bucket = 0; bucket < WIRE_LATENCY_BUCKETS; bucket++) {
        if (calls[bucket] == 0)
            continue;
        json_object *row = json_put_object(latencies, NULL);
        uint64_t max_ns = kernel_latency_max_ns(bucket);
        put_if(max_ns != UINT64_MAX, row, "max_ns", max_ns);
        json_put_count(row, "calls", calls[bucket]);
    }
}

static void put_by_call(json_object *by_call, const struct model_kernel *detail)
{
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++) {
        json_object *entry = json_put_object(by_call, wire_kernel_call_name(call));
        put_totals(entry, &detail->by_call[call], true);
        json_put_count(entry, "failures", detail->failures[call]);
        put_places(entry, detail, call);
        put_latencies(entry, detail->latencies[call]);
    }
}

static void put_releases(json_object *parent, const struct model_kernel *detail)
{
    const struct model_releases *releases = &detail->releases;
    json_put_count(parent, "calls", detail->release_calls);
    json_put_count(parent, "advised_bytes", releases->advised_bytes);
    json_put_count(parent, "distinct_bytes", releases->first_bytes);
    json_put_count(parent, "distinct_bytes_error",
                   MIN(detail->forgotten_bytes, releases->first_bytes));
    json_put_count(parent, "reused_bytes", releases->reused_bytes);
    json_put_count(parent, "readvised_bytes", releases->readvised_bytes);
    json_put_count(parent, "unjudged_bytes", releases->unjudged_bytes);
    json_put_count(parent, "estimated_bytes", releases->estimated_bytes);
    json_put_count(parent, "readvising_calls", releases->readvising_calls);
    json_put_count(parent, "refaulting_calls", releases->refaulting_calls);
}

static void put_stall_time(json_object *to, const struct model_stalls *stalls)
{
    json_put_count(to, "ns", stalls->ns);
    if (stalls->longest.calls == 0) {
        json_put_null(to, "longest");
        return;
    }
    json_object *longest = json_put_object(to, "longest");
    json_put_count(longest, "time_ns", stalls->longest.time_ns);
    json_put_count(longest, "ns", stalls->longest.duration_ns);
    json_put_count(longest, "calls", stalls->longest.calls);
    json_put_count(longest, "bytes", stalls->longest.bytes);
    json_put_count(longest, "tid", stalls->longest.tid);
}

static void put_stalls(json_object *stalls, const struct model_kernel *detail)
{
    json_put_count(stalls, "frees", detail->stalls[WIRE_STALL_IN_FREE].count);
    put_stall_time(stalls, &detail->stalls[WIRE_STALL_IN_FREE]);
    json_object *by_call = json_put_object(stalls, "by_call");
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++) {
        json_object *call = json_put_object(by_call, wire_stall_place_name(place));
        json_put_count(call, "count", detail->stalls[place].count);
        put_stall_time(call, &detail->stalls[place]);
    }
}

static void put_details(json_object *parent, const struct kernel_analysis *kernel)
{
    static const struct {
        const char *name;
        void (*put)(json_object *, const struct model_kernel *);
    } parts[] = {{"by_call", put_by_call}, {"releases", put_releases}, {"stalls", put_stalls}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (kernel->not_observed || !kernel->has_detail)
            json_put_null(parent, parts[i].name);
        else
            parts[i].put(json_put_object(parent, parts[i].name), &kernel->detail);
    }
}

static void put_series(json_object *parent, const struct kernel_analysis *kernel)
{
    if (kernel->not_observed) {
        json_put_null(parent, "series");
        return;
    }
    json_object *series = json_put_array(parent, "series");
    for (size_t i = 0; i < kernel->point_count; i++) {
        json_object *point = json_put_object(series, NULL);
        json_put_count(point, "number", kernel->points[i].number);
        json_put_count(point, "time_ns", kernel->points[i].time_ns);
        json_put_count(point, "bytes", kernel->points[i].bytes);
        json_put_count(point, "readvised_bytes", kernel->points[i].readvised_bytes);
    }
}

void json_kernel(json_object *root, const struct analysis *analysis)
{
    const struct kernel_analysis *kernel = &analysis->kernel;
    bool observed = !kernel->not_observed;
    put_madvise(root, kernel);

    json_object *all = json_put_object(root, "kernel");
    json_put_text(all, "not_observed", kernel->not_observed);
    json_put_text(all, "caveat", kernel->caveat);
    json_put_count(all, "from_ns", kernel->from_ns);
    json_put_count(all, "to_ns", kernel->to_ns);
    put_if(observed, all, "calls", kernel->calls);
    put_if(observed, all, "ns", kernel->ns);
    put_if(kernel->has_cpu, all, "cpu_ns", kernel->cpu_ns);
    json_put_real(all, "cpu_share",
                  observed && kernel->cpu_ns ? (double)kernel->calls_cpu_ns / (double)kernel->cpu_ns
                                             : NAN);
    put_if(observed && kernel->readvised_known, all, "refaulted_bytes", kernel->refaulted_bytes);
    put_details(all, kernel);
    put_series(all, kernel);
}
