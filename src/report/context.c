#include "report/context.h"

#include "words/occasion.h"

#include <signal.h>

static void append_state(GString *line, const struct model *model)
{
    struct words length = duration_in_words((double)model->duration_ns);
    int status = model->process.exit_status;
    if (model_is_attached(model))
        g_string_append_printf(line, "attached at the age of %s, then ",
                               DURATION(model->attachment.age_ns));
    if (model->state == TRACE_RUNNING)
        g_string_append_printf(line, "running for %s", length.text);
    else if (model->state == TRACE_DETACHED)
        g_string_append_printf(line, "detached after %s", length.text);
    else if (model_was_killed(model))
        g_string_append_printf(line, "did not finish (ran %s)", length.text);
    else if (model->state == TRACE_UNFINISHED)
        g_string_append_printf(line, "ended after %s", length.text);
    else if (model->state == TRACE_REPLACED)
        g_string_append_printf(line, "called exec after %s", length.text);
    else if (status)
        g_string_append_printf(line, "exited with status %d after %s", status, length.text);
    else
        g_string_append_printf(line, "exited after %s", length.text);
}

static void append_built_in(GString *line, const struct built_in *built_in)
{
    g_autofree char *file = g_path_get_basename(built_in->module);
    g_string_append_printf(line, "%s (built into %s)", built_in->marks->name, file);
}

static void append_backend(GString *line, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    const struct model_backend *backend = &model->backend;
    g_string_append_printf(line, "%s%s%s", backend->name ? backend->name : "unknown",
                           backend->version[0] ? " " : "", backend->version);
    if (backend->is_built_in)
        g_string_append(line, " (built in)");
    else if (analysis->arenas.count > 1 && !(model->layout && model->layout->arenas_are_heaps))
        g_string_append_printf(line, " (%zu arenas)", analysis->arenas.count);
    if (backend->beside)
        g_string_append_printf(line, " and %s (built in)", backend->beside);
}

// The one that holds most comes first.
static void append_allocators(GString *line, const struct analysis *analysis)
{
    struct built_in_use use = built_in_at(analysis->built_in, analysis->peak);
    bool has_backend = analysis->totals.observed || !model_is_traced(analysis->model);
    bool has_built_in = use.largest.marks && !use.largest.is_libc;
    bool leads =
        has_built_in && !(has_backend && analysis->peak->heap_bytes.value > use.bytes.value);
    if (has_backend || has_built_in)
        g_string_append(line, ", allocator ");
    if (leads)
        append_built_in(line, &use.largest);
    if (has_backend) {
        g_string_append(line, leads ? " beside " : "");
        append_backend(line, analysis);
    }
    if (has_built_in && !leads) {
        g_string_append(line, " and ");
        append_built_in(line, &use.largest);
    }
}

char *context_headline(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    unsigned threads = analysis->timeline.peak_threads;
    GString *line = g_string_new(NULL);
    g_string_assign(line, model->process.name);
    occasion_append_host(line, model->process.host);
    g_string_append_printf(line, ", pid %u", model->process.pid);
    occasion_append_date(line, model->process.start_realtime_ns + model->duration_ns);
    g_string_append(line, ", ");
    append_state(line, analysis->model);
    if (threads)
        g_string_append_printf(line, ", %s thread%s", COUNT(threads), PLURAL(threads));
    append_allocators(line, analysis);
    if (!model_is_traced(model))
        g_string_append(line, ", not traced");
    if (analysis->window.narrowed)
        g_string_append_printf(line, "; showing %s to %s", DURATION(analysis->window.from_ns),
                               DURATION(analysis->window.to_ns));
    return g_string_free(line, false);
}

static void tell_of_losses(GPtrArray *caveats, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    if (model->lost_events == 0)
        sentences_add(caveats, "No events were lost.");
    else if (analysis->model->is_full)
        sentences_add(
            caveats,
            "%s allocations and frees were lost from the full history. The totals are still exact.",
            COUNT(model->lost_events));
    else
        sentences_add(
            caveats,
            "%s of %s events were overwritten in the threads' rings. No figure here depends on "
            "them.",
            COUNT(model->lost_events), COUNT(model->ring_events));
}

static void add_ending(GPtrArray *caveats, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    int number = model->process.end_signal;
    const char *hint = analysis->headroom.is_oom_kill || (number && number != SIGKILL)
                           ? ""
                           : " If that was the OOM killer, journalctl -k would say so.";
    if (number)
        sentences_add(caveats,
                      "The process was killed by signal %d.%s The trace is good up to that moment.",
                      number, hint);
    else if (model_was_killed(model))
        sentences_add(caveats,
                      "The process did not finish: it crashed or was killed.%s The trace is good "
                      "up to that moment.",
                      hint);
    else
        sentences_add(caveats, "The trace does not say how the process ended, since a Go program "
                               "exits without telling libc. `malltrace run` records that.");
}

GPtrArray *context_caveats(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    if (model->state == TRACE_UNFINISHED)
        add_ending(caveats, analysis);
    for (size_t i = 0; i < analysis->blind_spots->len; i++)
        sentences_add(caveats, "Not observed: %s.",
                      g_array_index(analysis->blind_spots, struct blind_spot, i).reason);
    if (model->cut_bytes)
        sentences_add(
            caveats,
            "The last %s of the file, which a collector was writing, are cut short and were left "
            "out.",
            BYTES(model->cut_bytes));
    if (model->process.forked)
        sentences_add(caveats,
                      "This is a fork child of pid %u: its RSS and allocated bytes include what it "
                      "inherited, "
                      "whose age counts from the fork.",
                      model->process.parent_pid);
    if (analysis->window.narrowed)
        sentences_add(
            caveats,
            "The window narrows RSS, the ledger, who uses it and the findings. Totals, size "
            "classes, lifetimes and the peaks of sites and arenas are kept for the whole run "
            "only.");
    if (analysis->window.from_ns - analysis->timeline.first_reading_ns > 100000000)
        sentences_add(caveats, "The window opens with the last measurement before it, from %s.",
                      DURATION(analysis->timeline.first_reading_ns));
    if (!model_is_traced(model))
        return caveats;
    tell_of_losses(caveats, analysis);
    if (analysis->timeline.duration_ns < 3600e9 && model->state != TRACE_EXITED)
        sentences_add(
            caveats,
            "Only %s were observed. This says nothing about loads that did not run in that time.",
            DURATION(analysis->timeline.duration_ns));
    return caveats;
}
