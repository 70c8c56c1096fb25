#include "output/export/exposition.h"

#include "output/text/terminal.h"
#include "trace/error.h"
#include "trace/staged.h"

#include <sys/stat.h>
#include <unistd.h>

char *exposition_label(const char *name, const char *value)
{
    g_autofree char *printable = terminal_escape(value);
    GString *text = g_string_new(name);
    g_string_append(text, "=\"");
    for (const char *at = printable; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at);
    }
    return g_string_free(g_string_append_c(text, '"'), false);
}

void family(struct exposition *to, const char *name, const char *help)
{
    to->name = name;
    to->help = help;
}

void series(struct exposition *to, const char *key, const char *key_value, double value)
{
    if (!isfinite(value))
        return;
    if (to->help)
        fprintf(to->out, "# HELP malltrace_%s %s\n# TYPE malltrace_%s %s\n", to->name, to->help,
                to->name, g_str_has_suffix(to->name, "_total") ? "counter" : "gauge");
    to->help = NULL;
    g_autofree char *extra = key ? exposition_label(key, key_value) : NULL;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(to->out, "malltrace_%s{%s%s%s} %s\n", to->name, to->identity, extra ? "," : "",
            extra ? extra : "", g_ascii_formatd(number, sizeof number, "%.15g", value));
}

void metric(struct exposition *to, const char *name, const char *help, double value)
{
    family(to, name, help);
    series(to, NULL, NULL, value);
}

void exposition_state(struct exposition *to, enum trace_state state, double observed_unix_seconds)
{
    family(to, "state", "1 for the process's state; unfinished means that it was killed.");
    for (enum trace_state each = TRACE_RUNNING; each <= TRACE_DETACHED; each++)
        series(to, "state", trace_state_name(each), state == each);
    metric(to, "observed_time_seconds", "The moment that these figures describe.",
           observed_unix_seconds);
}

void exposition_limit(struct exposition *to, const struct headroom *headroom)
{
    if (!headroom->last)
        return;
    metric(to, "limit_bytes", "The memory limit: the tightest cgroup's, or the machine's.",
           headroom->last->limit_bytes);
    metric(to, "limit_room_bytes",
           "What is left under it, counting the page cache and swap as room.",
           headroom->room_bytes);
    metric(to, "oom_kills_total", "Processes that the kernel has killed in that cgroup.",
           headroom->last->oom_kills);
}

void exposition_findings(struct exposition *to, enum health verdict, const struct finding *findings,
                         size_t all)
{
    size_t count = 0;
    while (count < all && findings[count].severity > FINDING_NOTE)
        count++;
    family(to, "health", "1 for the verdict: healthy, inconclusive or problem.");
    for (enum health health = 0; health <= HEALTH_PROBLEM; health++)
        series(to, "health", health_name(health), verdict == health);
    family(to, "finding_severity", "0 for a note, 1 for a warning, 2 for a critical finding.");
    for (size_t i = 0; i < all; i++)
        series(to, "finding", findings[i].id, findings[i].severity);
    metric(to, "findings", "How many findings are warnings or worse.", count);
    family(to, "finding_ratio", "The share of RSS or of CPU time that such a finding costs.");
    for (size_t i = 0; i < count; i++)
        series(to, "finding", findings[i].id, findings[i].share);
    family(to, "finding_bytes", "What a finding's cause costs.");
    for (size_t i = 0; i < count; i++)
        series(to, "finding", findings[i].id, round(findings[i].bytes_at_stake.value));
}

bool exposition_write_file(const char *path, exposition_writer *write, const void *subject,
                           GError **error)
{
    if (g_str_has_suffix(path, WIRE_SUFFIX))
        return trace_fail(error, TRACE_ERROR_REFUSED, "cannot write %s: that is a trace's name",
                          path);
    g_autoptr(StagedFile) file = staged_file_create(path, error);
    if (!file)
        return false;
    FILE *out = fchmod(file->fd, 0644) == 0 ? fdopen(dup(file->fd), "w") : NULL;
    if (!out)
        return trace_fail_errno(error, "cannot write %s", path);
    write(out, subject);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        return trace_fail_errno(error, "cannot write %s", path);
    return staged_file_replace(file, error);
}
