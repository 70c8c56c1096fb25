#include "output/html/report.h"

#include "output/html/charts.h"
#include "output/html/page.h"
#include "output/html/stacks.h"

#include <string.h>

enum { MAX_CALLERS = 40, MAX_THREAD_NAMES = 64 };

static const char script[] = {
#include "output/html/report_script.h"
    0};

static void put_words(json_object *list, GStrv words)
{
    for (; *words; words++)
        page_put_text(list, NULL, *words);
}

static void put_thread_names(json_object *list, const struct model *model)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < model->threads.count && g_hash_table_size(seen) < MAX_THREAD_NAMES;
         i++) {
        char *name = model->threads.items[i].name;
        if (*name && g_hash_table_add(seen, name))
            page_put_text(list, NULL, name);
    }
}

static void put_process(json_object *process, const struct analysis *analysis)
{
    const struct model_process *wire = &analysis->model->process;
    page_put_text(process, "name", wire->name);
    json_put_count(process, "started_ms", wire->start_realtime_ns / 1000000);
    json_put_count(process, "sample_bytes", analysis->model->sample_bytes);
    page_put_text(process, "backend", analysis->model->backend.name);
    page_put_text(process, "backend_path", analysis->model->backend.path);
    put_words(json_put_array(process, "arguments"), wire->arguments);
    put_words(json_put_array(process, "settings"), wire->settings);
    put_thread_names(json_put_array(process, "thread_names"), analysis->model);
}

static void put_modules(json_object *list, const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->model->modules.count; i++) {
        enum module_state state = symbols_module_state(analysis->model->symbols, i);
        json_object *entry = json_put_object(list, NULL);
        page_put_text(entry, "path", analysis->model->modules.items[i].path);
        json_put_text(entry, "text", module_state_text(state));
    }
}

// The first three are of the moment that the verdict speaks of.
static void put_totals(json_object *totals, const struct report *report)
{
    const struct ledger *ledger = report->ledger;
    const struct totals *counted = &report->analysis->totals;
    page_put_figure(totals, "rss", ledger ? figure_exact(ledger->rss_bytes) : NOT_OBSERVED);
    page_put_figure(totals, "used", ledger ? ledger->used_bytes : NOT_OBSERVED);
    page_put_figure(totals, "held", ledger ? ledger->held_bytes : NOT_OBSERVED);
    json_put_whole(totals, "allocations", counted->observed ? (double)counted->allocations : NAN);
}

static void put_finding(json_object *entry, const struct finding *finding)
{
    static const char *const kinds[] = {
        [CURE_ENVIRONMENT] = "environment", [CURE_ACTION] = "action", [CURE_AVOID] = "avoid"};
    json_put_text(entry, "id", finding->id);
    page_put_text(entry, "summary", finding->summary);
    page_put_texts(entry, "evidence", finding->evidence);
    page_put_figure(entry, "bytes", finding->bytes_at_stake);
    page_put_figure(entry, "ns", finding->ns_at_stake);
    json_object *cures = json_put_array(entry, "cures");
    for (size_t i = 0; i < finding->cures->len; i++) {
        const struct cure *cure = &g_array_index(finding->cures, struct cure, i);
        json_object *item = json_put_object(cures, NULL);
        json_put_text(item, "kind", kinds[cure->kind]);
        page_put_text(item, "setting", cure->setting);
        page_put_text(item, "note", cure->note);
        page_put_figure(item, "bytes", cure->bytes);
    }
}

static void put_judgement(json_object *root, const struct report *report)
{
    page_put_text(root, "headline", report->headline);
    page_put_texts(root, "verdict", report->verdict);
    page_put_texts(root, "caveats", report->caveats);
    json_object *findings = json_put_array(root, "findings");
    for (size_t i = 0; i < report->findings.count; i++)
        put_finding(json_put_object(findings, NULL), &report->findings.items[i]);
    json_object *checks = json_put_array(root, "checks");
    for (size_t i = 0; i < report->checks->len; i++) {
        const struct check *check = &g_array_index(report->checks, struct check, i);
        json_object *pair = json_put_array(checks, NULL);
        page_put_text(pair, NULL, check->topic);
        page_put_text(pair, NULL, check->text);
    }
}

static void put_caller(json_object *entry, const struct caller *caller)
{
    const struct site_usage *usage = &caller->usage;
    page_put_text(entry, "label", caller->label);
    page_put_text(entry, "through", caller->through);
    page_put_figure(entry, "at_peak", usage->bytes_at_peak);
    page_put_figure(entry, "peak", usage->peak_live_bytes);
    page_put_figure(entry, "live", usage->live_bytes);
    page_put_figure(entry, "allocated", usage->allocated_bytes);
    json_put_count(entry, "min_size", usage->min_requested_bytes);
    json_put_count(entry, "max_size", usage->max_requested_bytes);
    json_put_whole(entry, "freed", usage->freed_bytes);
    json_put_whole(entry, "freed_elsewhere", usage->freed_elsewhere_bytes);
}

static char *summary_of(const struct report *report)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < report->verdict->len; i++)
        g_string_append_printf(text, "%s ", (const char *)report->verdict->pdata[i]);
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = &report->findings.items[i];
        g_string_append_printf(text, "%zu. %s: %s ", i + 1, finding->id, finding->summary);
    }
    return g_string_free(text, false);
}

void html_report_write(FILE *out, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    json_object *root = json_object_new_object();
    put_judgement(root, report);
    put_process(json_put_object(root, "process"), analysis);
    put_modules(json_put_array(root, "modules"), analysis);
    put_totals(json_put_object(root, "totals"), report);
    json_object *callers = json_put_array(root, "callers");
    for (size_t i = 0; i < MIN(analysis->sites.caller_count, MAX_CALLERS); i++)
        put_caller(json_put_object(callers, NULL), &analysis->sites.callers[i]);
    html_put_timeline(root, analysis, report->ledger);
    html_put_size_classes(root, analysis);
    html_put_lifetimes(root, &analysis->lifetimes);
    html_put_arenas(root, &analysis->arenas);
    html_put_kernel(root, &analysis->kernel);
    html_put_stacks(root, analysis);

    g_autofree char *summary = summary_of(report);
    page_write(out, (struct page){report->headline, summary, script, root});
}
