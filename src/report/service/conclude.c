#include "report/doubts.h"
#include "report/service/steps.h"
#include "words/occasion.h"

static bool is_notable(const struct member *member)
{
    return member->private_bytes >= FINDING_MIN_BYTES;
}

static void add_doubt(struct service *service, const char *name, unsigned count, const char *what,
                      const char *next_step)
{
    if (count == 0)
        return;
    struct doubt doubt = {
        name, g_strdup_printf("%s process%s %s", COUNT(count), count == 1 ? "" : "es", what),
        next_step};
    g_array_append_val(service->doubts, doubt);
}

// A process that is too small for a finding on memory leaves no doubt, whatever is not known of it.
static void list_doubts(struct service *service)
{
    unsigned untraced = 0, unexamined = 0;
    service->doubts = doubts_new();
    for (size_t i = 0; i < service->processes.count; i++) {
        const struct examined *examined = &service->processes.items[i];
        if (!is_notable(examined->member))
            continue;
        untraced += !examined->member->trace;
        unexamined += examined->member->trace && !examined->is_examined;
        if (examined->doubt && service->doubts->len == 0) {
            struct doubt doubt = {
                "process", g_strdup_printf("in pid %d, %s", examined->member->pid, examined->doubt),
                "`malltrace report` on that pid says what to do."};
            g_array_append_val(service->doubts, doubt);
        }
    }
    add_doubt(service, "unreadable", service->members.unreadable, "may not be read by this user",
              "Try again as root.");
    add_doubt(service, "not_traced", untraced, "with much memory had no trace",
              "`malltrace doctor PID` says how to trace the next start.");
    add_doubt(service, "unexamined", unexamined,
              "with much memory went unexamined, for lack of time",
              "`malltrace report PID` examines any one of them.");
}

// Here and now, or else where and when the last one ended.
static void append_occasion(GString *line, const struct service *service)
{
    const struct member *last = service->processes.items[0].member;
    for (size_t i = 1; i < service->processes.count; i++)
        if (service->processes.items[i].member->end_realtime_ns > last->end_realtime_ns)
            last = service->processes.items[i].member;
    occasion_append_host(line, service->running ? g_get_host_name() : last->host);
    occasion_append_date(line, service->running ? (uint64_t)g_get_real_time() * 1000
                                                : last->end_realtime_ns);
}

static char *headline(const struct service *service)
{
    size_t count = service->processes.count;
    GString *line = g_string_new(NULL);
    g_string_assign(line, service->name);
    append_occasion(line, service);
    g_string_append_printf(line, ", %s process%s", COUNT(count), count == 1 ? "" : "es");
    if (service->running < count)
        g_string_append_printf(line, " (%s ended)", COUNT(count - service->running));
    if (service->running)
        g_string_append_printf(line, ", %s in all", BYTES(service->pss_bytes));
    if (service->running > 1 && service->summed_rss_bytes > 1.1 * service->pss_bytes)
        g_string_append_printf(line,
                               " (their RSS adds up to %s, since each counts what they share)",
                               BYTES(service->summed_rss_bytes));
    return g_string_free(line, false);
}

// A title that a server gives its worker tells whose it is. A whole command line buries the answer.
static const char *short_title(const struct member *member)
{
    enum { LONGEST_TITLE = 72 };
    return strlen(member->title) <= LONGEST_TITLE ? member->title : member->name;
}

static void tell_of(GPtrArray *verdict, const struct merged_finding *merged)
{
    const struct finding *worst = merged->worst;
    g_autofree char *pid =
        merged->whose ? g_strdup_printf("pid %d ", merged->whose->member->pid) : NULL;
    if (!pid || strstr(worst->summary, pid))
        sentences_add(verdict, "%s", worst->summary);
    else
        sentences_add(verdict, "In %s(%s): %s", pid, short_title(merged->whose->member),
                      worst->summary);
    if (merged->pids->len > 1)
        sentences_add(verdict, "%s processes have that finding%s%s.", COUNT(merged->pids->len),
                      merged->bytes > 0 ? ", which together costs " : "",
                      merged->bytes > 0 ? BYTES(merged->bytes) : "");
}

static void answer(struct service *service)
{
    GPtrArray *verdict = service->verdict = g_ptr_array_new_with_free_func(g_free);
    if (service->health == HEALTH_PROBLEM) {
        tell_of(verdict, (struct merged_finding *)service->findings->data);
        return;
    }
    const struct doubt *doubt = (struct doubt *)service->doubts->data;
    if (service->health == HEALTH_INCONCLUSIVE)
        sentences_add(verdict, "Inconclusive: %s.", doubt->reason);
    else
        sentences_add(verdict, "Nothing to fix.");
    if (service->running)
        sentences_add(verdict,
                      "%s is shared memory and files, and %s is the processes' own, of which the "
                      "largest has %s.",
                      BYTES(service->shared_bytes), BYTES(service->private_bytes),
                      BYTES(service->processes.items[0].member->private_bytes));
    if (service->health == HEALTH_INCONCLUSIVE)
        sentences_add(verdict, "%s", doubt->next_step);
}

static void list_caveats(struct service *service)
{
    GPtrArray *caveats = service->caveats = g_ptr_array_new_with_free_func(g_free);
    size_t count = service->processes.count, examined = 0;
    for (size_t i = 0; i < count; i++)
        examined += service->processes.items[i].is_examined;
    sentences_add(caveats,
                  "%s of the %s are traced, and %s of those were examined, the largest first.",
                  COUNT(service->traced), COUNT(count), COUNT(examined));
    if (service->walked)
        sentences_add(caveats,
                      "The heaps of %s that are not traced were read from outside, which does not "
                      "show growth.",
                      COUNT(service->walked));
    if (service->running && service->traced)
        sentences_add(caveats,
                      "These are the kernel's figures, which include the tracer's own pages.");
    if (service->running < count)
        sentences_add(caveats, "One that has ended is shown at its peak, less what it inherited, "
                               "and is in no total.");
    if (service->members.exited)
        sentences_add(caveats, "The traces of %s that exited are left out.",
                      COUNT(service->members.exited));
    if (service->members.unreadable)
        sentences_add(caveats, "%s that could not be read are left out.",
                      COUNT(service->members.unreadable));
}

void service_conclude(struct service *service)
{
    const struct merged_finding *first = (struct merged_finding *)service->findings->data;
    list_doubts(service);
    service->health =
        health_of(service->findings->len && first->worst->severity > FINDING_NOTE, service->doubts);
    service->headline = headline(service);
    answer(service);
    list_caveats(service);
}

static gboolean has_same_setting(const void *a, const void *b)
{
    return g_str_equal(((const struct cure *)a)->setting, ((const struct cure *)b)->setting);
}

GPtrArray *service_cures(const struct service *service)
{
    GPtrArray *cures = g_ptr_array_new();
    for (guint i = 0; i < service->findings->len; i++) {
        const struct finding *worst =
            g_array_index(service->findings, struct merged_finding, i).worst;
        struct cure *first = (struct cure *)worst->cures->data;
        if (worst->severity > FINDING_NOTE && worst->cures->len && first->kind != CURE_AVOID &&
            !g_ptr_array_find_with_equal_func(cures, first, has_same_setting, NULL))
            g_ptr_array_add(cures, first);
    }
    return cures;
}
