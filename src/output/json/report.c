#include "output/json/report.h"

#include "output/json/growth.h"
#include "output/json/holders.h"
#include "output/json/kernel.h"
#include "output/json/limit.h"
#include "output/json/memory.h"
#include "output/json/prescription.h"
#include "output/json/sites.h"
#include "output/json/untraced.h"

static void put_list(json_object *parent, const char *name, GStrv list)
{
    json_object *array = json_put_array(parent, name);
    for (; *list; list++)
        json_put_text(array, NULL, *list);
}

void json_sentences(json_object *root, const char *name, const GPtrArray *sentences)
{
    json_object *array = json_put_array(root, name);
    for (unsigned i = 0; i < sentences->len; i++)
        json_put_text(array, NULL, sentences->pdata[i]);
}

static void put_thread_names(json_object *names, const struct model *model)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < model->threads.count; i++) {
        char *name = model->threads.items[i].name;
        if (*name && g_hash_table_add(seen, name))
            json_put_text(names, NULL, name);
    }
}

static const char *text_or_null(const char *text)
{
    return *text ? text : NULL;
}

void json_process(json_object *parent, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    const struct model_process *recorded = &model->process;
    json_object *process = json_put_object(parent, "process");
    json_put_count(process, "pid", recorded->pid);
    json_put_text(process, "name", recorded->name);
    json_put_text(process, "host", text_or_null(recorded->host));
    json_put_text(process, "state", trace_state_name(model->state));
    json_put_whole(process, "exit_status",
                   model->state == TRACE_EXITED ? recorded->exit_status : NAN);
    json_put_count(process, "parent_pid", recorded->parent_pid);
    json_put_bool(process, "forked", recorded->forked);
    if (model_is_attached(model)) {
        json_object *attached = json_put_object(process, "attached");
        json_put_count(attached, "age_ns", model->attachment.age_ns);
        json_put_figure(attached, "older_bytes", model->attachment.older_bytes);
    } else {
        json_put_null(process, "attached");
    }
    json_put_text(process, "executable", recorded->executable);
    put_list(process, "arguments", recorded->arguments);
    put_list(process, "settings", recorded->settings);
    json_put_count(process, "start_unix_ns", recorded->start_realtime_ns);
    json_put_count(process, "duration_ns", model->duration_ns);
    json_put_count(process, "threads_seen", model->threads_seen);
    put_thread_names(json_put_array(process, "thread_names"), model);
    json_put_text(process, "trace", model->path);

    json_object *backend = json_put_object(parent, "backend");
    json_put_text(backend, "name", analysis->model->backend.name);
    json_put_text(backend, "version", text_or_null(model->backend.version));
    json_put_text(backend, "path", text_or_null(model->backend.path));
    struct built_in built_in = built_in_at(analysis->built_in, analysis->peak).largest;
    json_put_text(backend, "beside", built_in.marks ? built_in.marks->name : NULL);
    json_put_text(backend, "beside_module", built_in.module);
}

static void put_window(json_object *root, const struct analysis *analysis)
{
    const struct timeline *timeline = &analysis->timeline;
    json_object *window = json_put_object(root, "window");
    json_put_bool(window, "narrowed", analysis->window.narrowed);
    json_put_count(window, "from_ns", analysis->window.from_ns);
    json_put_count(window, "to_ns", analysis->window.to_ns);
    json_put_whole(window, "teardown_ns",
                   timeline->teardown_ns == UINT64_MAX ? NAN : (double)timeline->teardown_ns);
    bool ticked = timeline->count > 0, counted = ticked && analysis->totals.observed;
    json_put_count_if(window, "allocations", counted, timeline->allocations);
    json_put_count_if(window, "allocated_bytes", counted, timeline->allocated_bytes);
    json_put_count_if(window, "user_ns", ticked, timeline->user_ns);
    json_put_count_if(window, "system_ns", ticked, timeline->system_ns);
}

static char *join_evidence(const struct finding *finding)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < finding->evidence->len; i++) {
        const char *line = finding->evidence->pdata[i];
        g_string_append_printf(text, "%s%s", i ? "\n" : "", line + strspn(line, " "));
    }
    return g_string_free(text, false);
}

// What to avoid is left out, so that every setting named in the advice is one to use.
static char *join_advice(const struct finding *finding)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < finding->cures->len; i++) {
        const struct cure *cure = &g_array_index(finding->cures, struct cure, i);
        if (cure->kind != CURE_AVOID)
            g_string_append_printf(text, "%s%s - %s", text->len ? "\n" : "", cure->setting,
                                   cure->note);
    }
    return g_string_free(text, false);
}

json_object *json_finding(json_object *array, const struct finding *finding)
{
    g_autofree char *evidence = join_evidence(finding), *advice = join_advice(finding);
    json_object *object = json_put_object(array, NULL);
    json_put_text(object, "id", finding->id);
    json_put_text(object, "severity", finding_severity_name(finding->severity));
    json_put_bool(object, "over", finding->is_over);
    json_put_text(object, "summary", finding->summary);
    json_put_text(object, "evidence", evidence);
    json_sentences(object, "evidence_lines", finding->evidence);
    json_put_text(object, "advice", advice);
    json_put_figure(object, "bytes_at_stake", finding->bytes_at_stake);
    json_put_whole(object, "ns_at_stake", finding->ns_at_stake.value);
    json_put_real(object, "share", finding->share);
    json_put_whole(object, "time_ns", finding->ledger ? (double)finding->ledger->time_ns : NAN);
    json_object *measures = json_put_object(object, "measures");
    for (unsigned i = 0; i < finding->measures->len; i++) {
        const struct measure *measure = &g_array_index(finding->measures, struct measure, i);
        if (measure->unit == UNIT_RATIO)
            json_put_real(measures, measure->name, measure->figure.value);
        else
            json_put_figure(measures, measure->name, measure->figure);
    }
    json_object *cures = json_put_array(object, "cures");
    for (unsigned i = 0; i < finding->cures->len; i++)
        json_cure(cures, &g_array_index(finding->cures, struct cure, i));
    return object;
}

void json_doubts(json_object *root, const GArray *doubts)
{
    json_object *array = json_put_array(root, "doubts");
    for (unsigned i = 0; i < doubts->len; i++) {
        const struct doubt *doubt = &g_array_index(doubts, struct doubt, i);
        json_object *entry = json_put_object(array, NULL);
        json_put_text(entry, "name", doubt->name);
        json_put_text(entry, "reason", doubt->reason);
        json_put_text(entry, "next_step", doubt->next_step);
    }
}

static void put_judgement(json_object *root, const struct report *report)
{
    json_put_text(root, "headline", report->headline);
    json_put_text(root, "health", health_name(report->health));
    json_sentences(root, "verdict", report->verdict);
    json_put_whole(root, "verdict_time_ns", report->ledger ? (double)report->ledger->time_ns : NAN);
    json_doubts(root, report->doubts);
    json_object *findings = json_put_array(root, "findings");
    for (size_t i = 0; i < report->findings.count; i++)
        json_finding(findings, &report->findings.items[i]);
    json_prescription(root, &report->prescription);
    json_object *checked = json_put_object(root, "checked");
    for (unsigned i = 0; i < report->checks->len; i++) {
        const struct check *check = &g_array_index(report->checks, struct check, i);
        json_put_text(checked, check->topic, check->text);
    }
    json_sentences(root, "caveats", report->caveats);
    json_object *spots = json_put_array(root, "not_observed");
    for (size_t i = 0; i < report->analysis->blind_spots->len; i++) {
        json_object *spot = json_put_object(spots, NULL);
        json_put_text(spot, "name",
                      g_array_index(report->analysis->blind_spots, struct blind_spot, i).name);
        json_put_text(spot, "reason",
                      g_array_index(report->analysis->blind_spots, struct blind_spot, i).reason);
    }
}

static void put_marks(json_object *root, const struct analysis *analysis)
{
    json_object *marks = json_put_array(root, "marks");
    for (size_t i = 0; i < analysis->marks.count; i++) {
        json_object *mark = json_put_object(marks, NULL);
        json_put_count(mark, "time_ns", analysis->marks.items[i].time_ns);
        json_put_text(mark, "label", analysis->marks.items[i].label);
        json_put_count(mark, "tid", analysis->marks.items[i].tid);
    }
}

static void put_modules(json_object *modules, const struct model *model)
{
    for (size_t i = 0; i < model->modules.count && model->symbols; i++) {
        json_object *module = json_put_object(modules, NULL);
        json_put_text(module, "path", model->modules.items[i].path);
        json_put_text(module, "symbols",
                      module_state_text(symbols_module_state(model->symbols, i)));
    }
}

json_object *json_report(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    json_object *root = json_object_new_object();
    json_put_count(root, "schema", JSON_REPORT_SCHEMA);
    json_process(root, analysis);
    put_window(root, analysis);
    put_judgement(root, report);
    json_memory(root, analysis);
    json_kernel(root, analysis);
    put_marks(root, analysis);
    put_modules(json_put_array(root, "modules"), report->model);
    json_growth(root, analysis);
    json_sites(root, analysis);
    json_holders(root, analysis);
    json_memory_limit(root, &report->model->limits, &analysis->headroom);
    if (!model_is_traced(report->model))
        json_untraced(root, report);
    return root;
}
