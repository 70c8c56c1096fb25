#include "output/html/report.h"

#include "output/html/abridge.h"
#include "output/html/page.h"
#include "output/json/report.h"

static const char script[] = {
#include "output/html/report_script.h"
    0};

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
    json_object *root = json_report(report);
    abridge_report(root);
    g_autofree char *summary = summary_of(report);
    page_write(out, (struct page){report->headline, summary, script, root});
}
