#include "output/text/service.h"

#include "output/text/findings.h"
#include "output/text/report.h"
#include "output/text/terminal.h"

enum { TITLE_COLUMNS = 44, PIDS_SHOWN = 8 };

static void print_pids(FILE *out, const GArray *pids)
{
    g_autoptr(GString) line = g_string_new(pids->len > 1 ? "  In pids" : "  In pid");
    for (guint i = 0; i < MIN(pids->len, PIDS_SHOWN); i++)
        g_string_append_printf(line, "%s %d", i ? "," : "", g_array_index(pids, pid_t, i));
    if (pids->len > PIDS_SHOWN)
        g_string_append_printf(line, " and %s more", COUNT(pids->len - PIDS_SHOWN));
    if (pids->len)
        terminal_line(out, STYLE_FAINT, "%s%s", line->str,
                      pids->len > 1 ? "; the text is of the worst." : ".");
}

static void print_findings(FILE *out, const struct service *service)
{
    if (service->findings->len)
        terminal_heading(out, service->health == HEALTH_HEALTHY ? "NOTES" : "WHY");
    for (guint i = 0; i < service->findings->len; i++) {
        const struct merged_finding *merged =
            &g_array_index(service->findings, struct merged_finding, i);
        text_finding(out, merged->worst, i + 1);
        print_pids(out, merged->pids);
    }
}

static void print_cures(FILE *out, const struct service *service)
{
    g_autoptr(GPtrArray) cures = service_cures(service);
    if (cures->len)
        terminal_heading(out, "WHAT TO DO");
    for (guint i = 0; i < cures->len; i++) {
        const struct cure *cure = cures->pdata[i];
        terminal_line(out, STYLE_SETTING, "  %s", cure->setting);
        fputs("    ", out);
        terminal_wrapped(out, STYLE_PLAIN, 4, 4, cure->note);
    }
}

static void print_processes(FILE *out, const struct service *service, size_t most)
{
    terminal_heading(out, "%-9s %9s %12s %9s  %s", "PROCESSES", "private", "PSS", "RSS", "title");
    for (size_t i = 0; i < MIN(service->processes.count, most); i++) {
        const struct examined *examined = &service->processes.items[i];
        const struct member *member = examined->member;
        const struct finding *first = (struct finding *)examined->findings->data;
        bool has_warning = examined->findings->len && first->severity > FINDING_NOTE;
        terminal_print(out, STYLE_PLAIN, "%9d %9s %12s %9s  ", member->pid,
                       BYTES(member->private_bytes),
                       member->state == TRACE_RUNNING ? BYTES(member->pss_bytes)
                                                      : trace_state_name(member->state),
                       BYTES(member->rss_bytes));
        g_autofree char *title = terminal_shortened(member->title, TITLE_COLUMNS);
        terminal_cell(out, STYLE_PLAIN, TITLE_COLUMNS, title);
        terminal_line(out, has_warning ? STYLE_BAD : STYLE_FAINT, " %s",
                      has_warning     ? first->id
                      : member->trace ? ""
                                      : "not traced");
    }
    if (service->processes.count > most)
        terminal_line(out, STYLE_FAINT, "  and %s smaller ones, which --limit 0 lists",
                      COUNT(service->processes.count - most));
}

void text_service(FILE *out, const struct service *service, size_t most)
{
    text_verdict(out, service->headline, service->verdict, service->health);
    print_cures(out, service);
    print_processes(out, service, most);
    print_findings(out, service);
    fputc('\n', out);
    for (guint i = 0; i < service->caveats->len; i++)
        terminal_wrapped(out, STYLE_PLAIN, 0, 2, service->caveats->pdata[i]);
    text_point_to_brief(out);
}
