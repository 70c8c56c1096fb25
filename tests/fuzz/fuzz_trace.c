// A libFuzzer target: opens a forged trace, analyses it and writes one of the outputs. Besides what
// the sanitizers catch, text must hold no control character and JSON must parse.
//
// FUZZ_ORIGINALS lists the packed traces to start from, separated by colons.
#include "forge.h"

#include "model/open.h"
#include "output/dump/dump.h"
#include "output/export/csv.h"
#include "output/export/folded.h"
#include "output/export/pprof.h"
#include "output/export/prometheus.h"
#include "output/html/report.h"
#include "output/json/diff.h"
#include "output/json/report.h"
#include "output/text/diff.h"
#include "output/text/report.h"
#include "output/text/sites.h"
#include "replay/sampled/expand.h"
#include "replay/schedule.h"

#include <string.h>
#include <sys/mman.h>

// The first 16 bytes of an input. Edits follow.
struct choices {
    uint8_t original, output, variant, packed, from, to, unused[10];
};

static GPtrArray *originals;
static const struct progress unwatched;
static struct report *other_report;
static const struct trace *forged;
static int fd;
static char *path;

static void as_text(FILE *out, const struct report *report, unsigned variant)
{
    if (variant % 2)
        text_sites(out, report, variant);
    else
        text_report(out, report);
}

static void as_json(FILE *out, const struct report *report, unsigned variant)
{
    (variant % 2 ? json_write : json_write_line)(out, json_report(report));
}

static void as_text_diff(FILE *out, const struct report *report, unsigned variant)
{
    struct diff *diff =
        variant % 2 ? diff_new(report, other_report) : diff_new(other_report, report);
    text_diff(out, diff);
    diff_free(diff);
}

static void as_json_diff(FILE *out, const struct report *report, unsigned variant)
{
    struct diff *diff = diff_new(variant % 2 ? report : other_report, report);
    json_write(out, json_diff(diff));
    diff_free(diff);
}

static void as_dump(FILE *out, G_GNUC_UNUSED const struct report *report, unsigned variant)
{
    dump_write(out, forged, variant % 2, NULL);
}

static void as_html(FILE *out, const struct report *report, G_GNUC_UNUSED unsigned variant)
{
    html_report_write(out, report);
}

static void as_pprof(FILE *out, const struct report *report, G_GNUC_UNUSED unsigned variant)
{
    pprof_write(out, report);
}

static void as_prometheus(FILE *out, const struct report *report, G_GNUC_UNUSED unsigned variant)
{
    prometheus_write(out, report);
}

static void as_folded(FILE *out, const struct report *report, unsigned variant)
{
    folded_write(out, report->analysis, &site_measures[variant % SITE_MEASURES]);
}

static void as_csv(FILE *out, const struct report *report, G_GNUC_UNUSED unsigned variant)
{
    for (const struct csv_table *table = csv_tables; table->name; table++)
        csv_write(out, report, table);
}

// A forged weight may ask for more blocks than a replay would find room for.
static void as_script(FILE *out, G_GNUC_UNUSED const struct report *report, unsigned variant)
{
    enum { MOST_CALLS = 1000000 };
    struct plan plan;
    if (trace_is_full(forged) && variant % 2) {
        plan_make(&plan, forged, NULL);
        schedule_write(forged, &plan, out, NULL, NULL);
    } else {
        expand_plan(&plan, forged);
        if (plan.events < MOST_CALLS)
            expand_write(&plan, plan.end_ns / 2, out, NULL);
    }
    plan_clear(&plan);
}

static void check_text(const char *text, size_t bytes)
{
    g_assert_true(g_utf8_validate_len(text, bytes, NULL));
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        bool ends_line = at[0] == '\n' || (at[0] == '\r' && at[1] == '\n');
        g_assert_true(ends_line || !g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

static void check_json(const char *text, size_t bytes)
{
    check_text(text, bytes);
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    // json-c 0.18 takes every byte above ASCII for a control character.
    g_autofree char *ascii = g_strdup(text);
    for (char *at = ascii; *at; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    json_object *root = json_tokener_parse_ex(tokener, ascii, (int)bytes);
    g_assert_nonnull(root);
    json_object_put(root);
    json_tokener_free(tokener);
}

static void check_page(const char *text, size_t bytes)
{
    g_assert_null(memmem(text, bytes, "</script>=", strlen("</script>=")));
}

static const struct {
    void (*write)(FILE *out, const struct report *report, unsigned variant);
    void (*check)(const char *text, size_t bytes);
} OUTPUTS[] = {
    {as_text, check_text},       {as_json, check_json},
    {as_text_diff, check_text},  {as_json_diff, check_json},
    {as_dump, check_text},       {as_html, check_page},
    {as_prometheus, check_text}, {as_folded, check_text},
    {as_csv, check_text},        {as_pprof, NULL},
    {as_script, NULL},
};

static void write_and_check(const struct report *report, const struct choices *choices)
{
    size_t bytes, output = choices->output % G_N_ELEMENTS(OUTPUTS);
    char *text;
    FILE *out = open_memstream(&text, &bytes);
    OUTPUTS[output].write(out, report, choices->variant);
    (void)fclose(out);
    if (OUTPUTS[output].check)
        OUTPUTS[output].check(text, bytes);
    free(text);
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_unsetenv("DEBUGINFOD_URLS");
    g_auto(GStrv) paths = g_strsplit(g_getenv("FUZZ_ORIGINALS"), ":", -1);
    originals = g_ptr_array_new();
    for (char **each = paths; *each; each++)
        g_ptr_array_add(originals, original_load(*each));
    other_report =
        report_new(model_open(paths[0], (struct model_request){.progress = &unwatched}, NULL), NULL,
                   NULL, NULL);
    fd = memfd_create("forged", MFD_CLOEXEC);
    path = g_strdup_printf("/proc/self/fd/%d", fd);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t room);

// A changed byte seldom makes a new edit, so half of the mutations put in a whole random one.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned seed)
{
    size_t count = bytes / sizeof(struct edit), most = room / sizeof(struct edit);
    if (seed % 2 || most == 0)
        return LLVMFuzzerMutate(data, bytes, room);
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    size_t place =
        count < most && g_rand_boolean(chance) ? count : g_rand_int(chance) % MAX(count, 1);
    for (size_t i = 0; i < sizeof(struct edit); i++)
        data[place * sizeof(struct edit) + i] = g_rand_int(chance);
    return MAX(count, place + 1) * sizeof(struct edit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static const char *const TIMES[] = {NULL, NULL, NULL, NULL, "1ms", "-1s", "1s", "release"};
    size_t count = bytes / sizeof(struct edit);
    if (count == 0)
        return 0;
    g_autofree struct edit *edits = g_memdup2(data, count * sizeof *edits);
    struct choices choices;
    memcpy(&choices, data, sizeof choices);
    forge(fd, originals->pdata[choices.original % originals->len], choices.packed % 4 == 1,
          edits + 1, count - 1);

    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(path, &error);
    g_autoptr(Model) model = trace ? model_of_trace(trace, NULL, &unwatched) : NULL;
    const char *from = TIMES[choices.from % G_N_ELEMENTS(TIMES)];
    const char *to = TIMES[choices.to % G_N_ELEMENTS(TIMES)];
    struct report *report = model ? report_new(model, from, to, &error) : NULL;
    forged = trace;
    g_assert_true(!report == (error != NULL));
    if (report) {
        write_and_check(report, &choices);
        report_free(report);
    }
    return 0;
}
