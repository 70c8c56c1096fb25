#include "output/dump/line.h"

#include "wire/names.h"

#include <string.h>

static void dump_file(const struct dump *dump)
{
    const struct wire_header *header = &dump->trace->header;
    json_object *line = dump_begin("header");
    DUMP_TEXT(line, dump->trace, path);
    DUMP_COUNT(line, header, version);
    json_put_bool(line, "full", header->features & WIRE_FEATURE_FULL);
    json_put_bool(line, "packed", header->features & WIRE_FEATURE_PACKED);
    DUMP_COUNT(line, dump->trace, cut_bytes);
    DUMP_SIGNED(line, header, live_bytes);
    DUMP_SIGNED(line, header, peak_live_bytes);
    DUMP_COUNT(line, header, peak_live_time_ns);
    DUMP_COUNT(line, header, sample_bytes);
    DUMP_COUNT(line, header, samples_taken);
    DUMP_COUNT(line, header, ranges_version);
    DUMP_COUNT(line, header, threads_seen);
    DUMP_COUNT(line, header, marks_made);
    DUMP_COUNT(line, header, longest_pause_ns);
    if (header->features & WIRE_FEATURE_HISTORY)
        DUMP_COUNT(line, header, history_horizon_ns);
    if (header->resident_bytes) {
        DUMP_COUNT(line, header, resident_bytes);
        DUMP_COUNT(line, header, peak_rss_bytes);
        DUMP_COUNT(line, header, latest_tick_ns);
    }
    dump_end(dump, line);

    line = dump_begin("control");
    DUMP_COUNT(line, &header->control, sample_bytes);
    json_put_bool(line, "sample_is_fixed", header->control.sample_is_fixed);
    json_put_bool(line, "collected", header->control.collected);
    DUMP_COUNT(line, &header->control, collector_beat_ns);
    json_put_bool(line, "exit_seen", header->control.exit_seen);
    dump_end(dump, line);
}

static void put_list(json_object *line, const char *name, const char *list)
{
    json_object *array = json_put_array(line, name);
    for (; *list; list += strlen(list) + 1)
        json_put_text(array, NULL, list);
}

static void dump_process(const struct dump *dump)
{
    static const char *const HUGE_PAGES[] = {NULL, "never", "madvise", "always"};
    const struct wire_process *process = &dump->trace->header.process;
    json_object *line = dump_begin("process");
    DUMP_COUNT(line, process, pid);
    DUMP_TEXT(line, process, name);
    json_put_text(line, "state", trace_state_name(dump->trace->state));
    if (dump->trace->state == TRACE_EXITED)
        DUMP_SIGNED(line, process, exit_status);
    else
        json_put_null(line, "exit_status");
    DUMP_COUNT(line, dump->trace, duration_ns);
    DUMP_COUNT(line, process, parent_pid);
    DUMP_COUNT(line, process, uid);
    json_put_bool(line, "forked", process->forked);
    DUMP_COUNT(line, process, page_bytes);
    DUMP_COUNT(line, process, machine);
    json_put_text(line, "huge_pages", HUGE_PAGES[process->huge_pages]);
    DUMP_COUNT(line, process, pid_namespace);
    DUMP_COUNT(line, process, start_monotonic_ns);
    DUMP_COUNT(line, process, start_boottime_ns);
    DUMP_COUNT(line, process, start_realtime_ns);
    DUMP_COUNT(line, process, end_ns);
    if (process->main_stack_end) {
        DUMP_COUNT(line, process, main_stack_end);
        json_put_bool(line, "exits_unseen", process->exits_unseen);
        DUMP_COUNT(line, process, end_signal);
    }
    if (*dump->trace->header.host)
        DUMP_TEXT(line, &dump->trace->header, host);
    DUMP_TEXT(line, process, executable);
    put_list(line, "arguments", process->arguments);
    put_list(line, "settings", process->settings);
    if (*process->title)
        DUMP_TEXT(line, process, title);
    dump_end(dump, line);

    const struct wire_oom_evidence *oom = &dump->trace->header.oom;
    if (!oom->is_logged && !oom->later_kills)
        return;
    line = dump_begin("oom");
    DUMP_COUNT(line, oom, later_kills);
    json_put_bool(line, "is_logged", oom->is_logged);
    DUMP_COUNT(line, oom, anon_bytes);
    dump_end(dump, line);
}

static void dump_attachment(const struct dump *dump)
{
    const struct wire_attachment *attachment = &dump->trace->header.attachment;
    if (!attachment->age_ns)
        return;
    json_object *line = dump_begin("attachment");
    DUMP_COUNT(line, attachment, age_ns);
    DUMP_COUNT(line, attachment, user_ns);
    DUMP_COUNT(line, attachment, system_ns);
    DUMP_COUNT(line, attachment, minor_faults);
    DUMP_COUNT(line, attachment, rss_peak_bytes);
    DUMP_COUNT(line, attachment, older);
    dump_end(dump, line);
}

static void dump_backend(const struct dump *dump)
{
    const struct wire_backend *backend = &dump->trace->header.backend;
    json_object *line = dump_begin("backend");
    json_put_text(line, "name", trace_backend_name(backend));
    DUMP_TEXT(line, backend, version);
    DUMP_TEXT(line, backend, path);
    DUMP_COUNT(line, backend, block_overhead_bytes);
    dump_end(dump, line);

    const struct wire_threshold_drift *drift = &dump->trace->header.drift;
    line = dump_begin("threshold_drift");
    DUMP_COUNT(line, drift, freed_bytes);
    DUMP_COUNT(line, drift, time_ns);
    DUMP_COUNT(line, drift, site);
    DUMP_COUNT(line, drift, heap_blocks);
    DUMP_SIGNED(line, drift, heap_live_bytes);
    DUMP_SIGNED(line, drift, heap_peak_bytes);
    dump_end(dump, line);
}

static void dump_sections_and_limits(const struct dump *dump)
{
    const struct wire_header *header = &dump->trace->header;
    for (unsigned id = 0; id < header->section_count; id++) {
        json_object *line = dump_begin("section");
        json_put_text(line, "name", wire_section_name(id));
        DUMP_COUNT(line, &header->sections[id], count);
        DUMP_COUNT(line, &header->sections[id], capacity);
        DUMP_COUNT(line, &header->sections[id], refused);
        dump_end(dump, line);
    }
    for (unsigned id = 0; id < WIRE_MAX_LIMITS; id++) {
        if (!header->limits[id].times)
            continue;
        json_object *line = dump_begin("limit");
        json_put_text(line, "name", wire_limit_name(id));
        DUMP_COUNT(line, &header->limits[id], time_ns);
        DUMP_COUNT(line, &header->limits[id], times);
        DUMP_SIGNED(line, &header->limits[id], error);
        json_put_text(line, "text", wire_limit_text(id));
        dump_end(dump, line);
    }
}

static void end_with_totals(const struct dump *dump, json_object *line,
                            const struct wire_call_totals *totals)
{
    DUMP_COUNT(line, totals, calls);
    DUMP_COUNT(line, totals, bytes);
    DUMP_COUNT(line, totals, ns);
    dump_end(dump, line);
}

static json_object *begin_call(const char *kind, unsigned call)
{
    json_object *line = dump_begin(kind);
    json_put_text(line, "call", wire_kernel_call_name(call));
    return line;
}

static void dump_call(const struct dump *dump, const struct wire_kernel_totals *kernel,
                      unsigned call)
{
    for (unsigned origin = 0; origin < WIRE_ORIGINS; origin++)
        for (unsigned inside = 0; inside < WIRE_INSIDES; inside++) {
            if (!kernel->calls[call][origin][inside].calls)
                continue;
            json_object *line = begin_call("call_totals", call);
            json_put_text(line, "origin", wire_origin_name(origin));
            json_put_text(line, "inside", wire_inside_name(inside));
            end_with_totals(dump, line, &kernel->calls[call][origin][inside]);
        }
    for (unsigned bucket = 0; bucket < WIRE_LATENCY_BUCKETS; bucket++) {
        if (!kernel->latencies[call][bucket])
            continue;
        json_object *line = begin_call("call_latency", call);
        dump_put_bound(line, "max_ns",
                       bucket + 1 < WIRE_LATENCY_BUCKETS ? UINT64_C(256) << bucket : UINT64_MAX);
        json_put_count(line, "calls", kernel->latencies[call][bucket]);
        dump_end(dump, line);
    }
    if (kernel->failures[call]) {
        json_object *line = begin_call("call_failures", call);
        json_put_count(line, "calls", kernel->failures[call]);
        dump_end(dump, line);
    }
}

static void dump_releases(const struct dump *dump, unsigned origin)
{
    const struct wire_release_totals *totals = &dump->trace->header.kernel.releases[origin];
    json_object *line = dump_begin("release_totals");
    json_put_text(line, "origin", wire_origin_name(origin));
    DUMP_COUNT(line, totals, advised_bytes);
    DUMP_COUNT(line, totals, first_bytes);
    DUMP_COUNT(line, totals, reused_bytes);
    DUMP_COUNT(line, totals, readvised_bytes);
    DUMP_COUNT(line, totals, unjudged_bytes);
    DUMP_COUNT(line, totals, estimated_bytes);
    DUMP_COUNT(line, totals, readvising_calls);
    DUMP_COUNT(line, totals, readvising_ns);
    DUMP_COUNT(line, totals, refaulted_bytes);
    DUMP_COUNT(line, totals, refaulting_calls);
    DUMP_COUNT(line, totals, refaulting_ns);
    dump_end(dump, line);
}

// Those in free have their sums in the kernel's line.
static void dump_stalls(const struct dump *dump, enum wire_stall_place place)
{
    static const char *const KINDS[WIRE_STALL_PLACES] = {
        "longest_stall", "longest_malloc_stall", "longest_realloc_stall", "longest_trim_stall"};
    const struct wire_stalls *stalls = &dump->trace->header.kernel.stalls_in[place];
    json_object *line = dump_begin(KINDS[place]);
    DUMP_COUNT(line, &stalls->longest, time_ns);
    DUMP_COUNT(line, &stalls->longest, tid);
    DUMP_COUNT(line, &stalls->longest, duration_ns);
    DUMP_COUNT(line, &stalls->longest, calls);
    DUMP_COUNT(line, &stalls->longest, bytes);
    if (place != WIRE_STALL_IN_FREE) {
        json_put_count(line, "stalls", stalls->count);
        json_put_count(line, "stall_ns", stalls->ns);
    }
    dump_end(dump, line);
}

static void dump_kernel(const struct dump *dump)
{
    const struct wire_kernel_totals *kernel = &dump->trace->header.kernel;
    for (unsigned call = 0; call < WIRE_KERNEL_CALLS; call++)
        dump_call(dump, kernel, call);
    for (unsigned advice = 0; advice < WIRE_ADVICES; advice++) {
        if (!kernel->by_advice[advice].calls)
            continue;
        json_object *line = dump_begin("advice_totals");
        json_put_text(line, "advice", wire_advice_name(advice));
        end_with_totals(dump, line, &kernel->by_advice[advice]);
    }
    for (unsigned origin = 0; origin < WIRE_ORIGINS; origin++)
        dump_releases(dump, origin);
    json_object *line = dump_begin("kernel");
    DUMP_COUNT(line, kernel, release_calls);
    DUMP_COUNT(line, kernel, forgotten_bytes);
    DUMP_COUNT(line, kernel, stalls);
    DUMP_COUNT(line, kernel, stall_ns);
    dump_end(dump, line);
    for (unsigned place = 0; place < WIRE_STALL_PLACES; place++)
        if (kernel->stalls_in[place].longest.seal)
            dump_stalls(dump, place);
}

void dump_header(const struct dump *dump)
{
    dump_file(dump);
    dump_process(dump);
    dump_attachment(dump);
    dump_backend(dump);
    dump_sections_and_limits(dump);
    dump_kernel(dump);
}
