#include "cli.h"
#include "verbs.h"

#include "collect/directories.h"
#include "model/service/members.h"
#include "output/json/fields.h"
#include "output/text/terminal.h"
#include "words/units.h"

static gboolean as_json;

static const GOptionEntry OPTIONS[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON, with sizes in bytes", NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "[DIRECTORY...]",
    .summary = "Lists traces, oldest first. Default: those in the current directory, and in\n"
               "MALLTRACE_DIR or else /dev/shm, $TMPDIR and /tmp.",
    .examples = "  malltrace list\n  malltrace list --json /var/lib/mysql-traces",
    .options = OPTIONS,
    .most = -1,
};

enum { TITLE_WIDTH = 40 };

// A trace may have gone since it was found.
static struct member glance_at(const struct located_trace *trace)
{
    struct member member = {.rss_bytes = NAN};
    member_of_trace(trace->path, &member);
    return member;
}

static void print_row(const struct located_trace *trace)
{
    struct member member = glance_at(trace);
    gint64 seconds = (gint64)(trace->start_realtime_ns / 1000000000);
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(seconds);
    g_autofree char *started = g_date_time_format(start, "%F %T");
    terminal_print(stdout, STYLE_PLAIN, "%7u  ", trace->pid);
    terminal_cell(stdout, STYLE_PLAIN, 16, trace->name);
    terminal_print(stdout, trace->state == TRACE_UNFINISHED ? STYLE_BAD : STYLE_PLAIN, "  %-10s",
                   trace_state_name(trace->state));
    terminal_print(stdout, STYLE_PLAIN, "  %-8s  %s  %8s  %8s  ", trace->backend, started,
                   BYTES(trace->stored_bytes),
                   isnan(member.rss_bytes) ? "-" : BYTES(member.rss_bytes));
    terminal_cell(stdout, STYLE_PLAIN, TITLE_WIDTH, member.title ? member.title : "");
    terminal_line(stdout, STYLE_PLAIN, "  %s", trace->path);
    member_clear(&member);
}

static void print_table(const GPtrArray *traces)
{
    terminal_line(stdout, STYLE_HEADING, "%7s  %-16s  %-10s  %-8s  %-19s  %8s  %8s  %-*s  %s",
                  "PID", "NAME", "STATE", "BACKEND", "STARTED", "STORED", "RSS", TITLE_WIDTH,
                  "TITLE", "TRACE");
    for (size_t i = 0; i < traces->len; i++)
        print_row(traces->pdata[i]);
}

static void print_json(const GPtrArray *traces)
{
    json_object *root = json_object_new_object(), *rows = json_put_array(root, "traces");
    for (size_t i = 0; i < traces->len; i++) {
        const struct located_trace *trace = traces->pdata[i];
        json_object *row = json_put_object(rows, NULL);
        json_put_text(row, "path", trace->path);
        json_put_count(row, "pid", trace->pid);
        json_put_text(row, "name", trace->name);
        json_put_text(row, "state", trace_state_name(trace->state));
        json_put_text(row, "backend", trace->backend);
        json_put_count(row, "start_realtime_ns", trace->start_realtime_ns);
        json_put_count(row, "stored_bytes", trace->stored_bytes);
        struct member member = glance_at(trace);
        json_put_text(row, "title", member.title);
        json_put_whole(row, "rss_bytes", member.rss_bytes);
        member_clear(&member);
        json_put_bool(row, "full", trace->full);
        json_put_bool(row, "packed", trace->packed);
    }
    json_write(stdout, root);
}

int verb_list(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    g_autoptr(GError) error = NULL;
    if (!locate_check_directories(argv, &error))
        return cli_error(error);
    g_auto(GStrv) directories = argc ? g_strdupv(argv) : locate_default_directories(true);
    g_autoptr(GPtrArray) unreadable = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    g_autoptr(GPtrArray) traces = locate_all(directories, unreadable);
    if (as_json)
        print_json(traces);
    else if (traces->len)
        print_table(traces);
    for (size_t i = 0; i < unreadable->len; i++)
        cli_error(unreadable->pdata[i]);
    if (traces->len) {
        cli_next("report", ((struct located_trace *)traces->pdata[traces->len - 1])->path);
    } else {
        g_autofree char *places = g_strjoinv(", ", directories);
        cli_note("no traces in %s", places);
        cli_next("run -- COMMAND", NULL);
    }
    return CLI_OK;
}
