#include "model/service/members.h"

#include "collect/locate.h"
#include "doctor/start/unit.h"
#include "proc/cgroup.h"
#include "proc/family.h"
#include "proc/proc.h"
#include "trace/trace.h"
#include "words/arguments.h"

#include <math.h>
#include <unistd.h>

enum { TITLE_BYTES = 200 };

char *selection_in_words(const struct selection *selection)
{
    static const char *const FLAGS[] = {"", "--tree ", "--unit ", "--cgroup ", ""};
    bool is_plain = g_regex_match_simple("^[\\w@./-]+$", selection->operand, G_REGEX_RAW, 0);
    g_autofree char *operand =
        is_plain ? g_strdup(selection->operand) : g_shell_quote(selection->operand);
    return g_strconcat(FLAGS[selection->kind], operand, NULL);
}

void member_clear(struct member *member)
{
    g_free(member->name);
    g_free(member->title);
    g_free(member->host);
    g_free(member->trace);
}

static char *title_of(char *const *words, const char *name)
{
    if (!words[0] || !arguments_are_kept())
        return g_strdup(name);
    g_auto(GStrv) shown = arguments_shown(words);
    g_autofree char *line = g_strjoinv(" ", shown);
    g_autofree char *masked = arguments_mask_text(line);
    return g_strchomp(g_strndup(masked, TITLE_BYTES));
}

static bool read_running(pid_t pid, struct member *member, GError **error)
{
    struct proc_status status;
    if (!proc_read_status(pid, &status, error) || !status.has_rss)
        return false;
    g_autoptr(GArray) rollup = proc_read_mappings(pid, PROC_SMAPS_ROLLUP, error);
    if (!rollup || rollup->len == 0)
        return false;
    const struct proc_mapping *sums = (void *)rollup->data;
    g_auto(GStrv) words = proc_read_strings(pid, "cmdline");
    // A page of shared memory that only this process has touched is "private" to the kernel.
    uint64_t own_bytes =
        MIN(sums->private_dirty_bytes + sums->private_clean_bytes, sums->anonymous_bytes);
    *member = (struct member){
        .pid = pid,
        .parent_pid = status.parent_pid,
        .state = TRACE_RUNNING,
        .name = g_strdup(status.name),
        .title = title_of(words, status.name),
        .is_fork = status.is_fork,
        .rss_bytes = (double)sums->rss_bytes,
        .pss_bytes = (double)sums->pss_bytes,
        .anon_bytes = (double)sums->anonymous_bytes,
        .private_bytes = (double)own_bytes,
        .faulted_bytes = (double)status.minor_faults * getpagesize(),
    };
    return true;
}

static void read_ended(const struct trace *trace, struct member *member)
{
    const struct wire_process *process = &trace->header.process;
    g_auto(GStrv) words = trace_split_list(process->title[0] ? process->title : process->arguments);
    *member = (struct member){
        .pid = (pid_t)process->pid,
        .parent_pid = (pid_t)process->parent_pid,
        .state = trace->state,
        .name = g_strdup(process->name),
        .title = title_of(words, process->name),
        .host = g_strdup(trace->header.host),
        .end_realtime_ns = process->start_realtime_ns + trace->duration_ns,
        .is_fork = process->forked,
        .rss_bytes = NAN,
        .pss_bytes = NAN,
        .anon_bytes = NAN,
        .private_bytes = NAN,
        .faulted_bytes = NAN,
    };
    double inherited = process->forked ? NAN : 0;
    for (size_t i = 0; i < trace->ticks.count; i++) {
        const struct wire_tick *tick = &trace->ticks.items[i];
        if (!(tick->flags & WIRE_TICK_HAS_RSS))
            continue;
        member->rss_bytes = fmax(member->rss_bytes, (double)wire_tick_rss_bytes(tick));
        member->anon_bytes = fmax(member->anon_bytes, (double)tick->rss_anon_bytes);
        inherited = isnan(inherited) ? (double)tick->rss_anon_bytes : inherited;
    }
    member->private_bytes = member->anon_bytes - inherited;
}

bool member_of_trace(const char *path, struct member *member)
{
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_READ, NULL);
    if (!file)
        return false;
    pid_t pid = file->state == TRACE_RUNNING ? locate_process(file) : 0;
    if (!pid || !read_running(pid, member, NULL)) {
        g_autoptr(Trace) trace =
            file->header.features & WIRE_FEATURE_PACKED
                ? trace_read(file, NULL)
                : trace_read_sections(file, TRACE_SECTION_BIT(WIRE_TICKS), NULL);
        if (!trace)
            return false;
        read_ended(trace, member);
    }
    member->trace = g_strdup(path);
    return true;
}

static void add_running(struct members *members, const GArray *pids)
{
    for (guint i = 0; i < pids->len; i++) {
        struct member member;
        g_autoptr(GError) error = NULL;
        if (read_running(g_array_index(pids, pid_t, i), &member, &error)) {
            g_autofree char *operand = g_strdup_printf("%d", member.pid);
            member.trace = locate_trace(operand, NULL);
            g_array_append_val(members->items, member);
        } else if (error && !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
            members->unreadable++;
        }
    }
}

// Beside processes that run, only one that was killed is still of interest.
static void add_traces(struct members *members, const char *directory)
{
    g_autoptr(GPtrArray) unreadable = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    g_autoptr(GPtrArray) traces = locate_all((char *[]){(char *)directory, NULL}, unreadable);
    bool some_run = false;
    for (guint i = 0; i < traces->len; i++)
        some_run |= ((struct located_trace *)traces->pdata[i])->state == TRACE_RUNNING;
    for (guint i = 0; i < traces->len; i++) {
        const struct located_trace *trace = traces->pdata[i],
                                   *next = i + 1 < traces->len ? traces->pdata[i + 1] : NULL;
        struct member member;
        if (next && next->pid == trace->pid && next->start_realtime_ns == trace->start_realtime_ns)
            continue; // a better copy follows
        if (some_run && trace_has_finished(trace->state))
            members->exited++;
        else if (member_of_trace(trace->path, &member))
            g_array_append_val(members->items, member);
    }
    members->unreadable = unreadable->len;
}

// An alias, such as mysql for mariadb, is known only from the unit's files. Debian's
// postgresql runs nothing itself, and stands for instances such as postgresql@15-main.
static GArray *pids_of_unit(const char *given)
{
    g_autofree char *name = g_strstrip(g_strdup(given));
    bool has_suffix = g_regex_match_simple("\\.(service|scope|slice)$", name, G_REGEX_RAW, 0);
    g_autofree char *whole = g_strconcat(name, has_suffix ? "" : ".service", NULL);
    struct unit *unit = g_str_has_suffix(whole, ".service") ? unit_load(whole, false, NULL) : NULL;
    GArray *pids = family_of_unit(unit ? unit->name : whole);
    g_clear_pointer(&unit, unit_free);
    if (pids->len || !g_str_has_suffix(whole, ".service"))
        return pids;
    g_array_unref(pids);
    int stem_bytes = (int)(strlen(whole) - strlen(".service"));
    g_autofree char *instances = g_strdup_printf("%.*s@*.service", stem_bytes, whole);
    return family_of_unit(instances);
}

static GArray *pids_of(const struct selection *selection, GError **error)
{
    g_autofree char *operand = g_strstrip(g_strdup(selection->operand));
    guint64 pid;
    if (selection->kind == SELECT_UNIT)
        return pids_of_unit(operand);
    if (selection->kind == SELECT_CGROUP)
        return family_of_cgroup(operand, error);
    if (g_ascii_string_to_unsigned(operand, 10, 1, INT32_MAX, &pid, NULL))
        return family_of_tree((pid_t)pid, error);
    trace_fail(error, TRACE_ERROR_REFUSED,
               "--tree takes one pid, that of the parent, and '%s' is none", operand);
    return NULL;
}

static bool gather(const struct selection *selection, struct members *members, GError **error)
{
    if (selection->kind == SELECT_DIRECTORY) {
        if (!locate_check_directories((char *[]){(char *)selection->operand, NULL}, error))
            return false;
        add_traces(members, selection->operand);
        return true;
    }
    g_autoptr(GArray) pids = pids_of(selection, error);
    if (pids)
        add_running(members, pids);
    return pids != NULL;
}

static bool fail_empty(const struct selection *selection, unsigned unreadable, GError **error)
{
    static const char *const NOTHING[] = {
        [SELECT_TREE] = "that process has ended, or has no memory of its own",
        [SELECT_UNIT] =
            "no process runs in a unit of that name; 'systemctl list-units' has those that do",
        [SELECT_CGROUP] = "no process runs in that cgroup",
        [SELECT_DIRECTORY] = "it is a directory that holds no trace",
    };
    g_autofree char *subject = selection_in_words(selection);
    if (unreadable == 0)
        return trace_fail(error, TRACE_ERROR_NOT_FOUND, "%s: %s", subject,
                          NOTHING[selection->kind]);
    return trace_fail(
        error, TRACE_ERROR_REFUSED, "%s: %s", subject,
        selection->kind == SELECT_DIRECTORY
            ? "none of its traces can be read; 'malltrace list' says why"
            : "this user has no permission to read those processes' memory: try again as root");
}

static int by_private_bytes(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    double more = fmax(b->private_bytes, -1) - fmax(a->private_bytes, -1);
    return more != 0 ? (more > 0) - (more < 0) : a->pid - b->pid;
}

static void read_limit(struct members *members)
{
    for (guint i = 0; i < members->items->len && !members->limits.readings.count; i++) {
        const struct member *member = &g_array_index(members->items, struct member, i);
        if (!isnan(member->pss_bytes)) {
            g_autofree char *cgroup = cgroup_of(member->pid);
            model_limits_read(&members->limits, cgroup, 0);
        }
    }
}

bool members_read(const struct selection *selection, struct members *members, GError **error)
{
    *members = (struct members){.items = g_array_new(false, false, sizeof(struct member))};
    g_array_set_clear_func(members->items, (GDestroyNotify)member_clear);
    if (!gather(selection, members, error))
        return false;
    if (members->items->len == 0)
        return fail_empty(selection, members->unreadable, error);
    g_array_sort(members->items, by_private_bytes);
    read_limit(members);
    return true;
}

void members_clear(struct members *members)
{
    g_array_unref(members->items);
    model_limits_clear(&members->limits);
}
