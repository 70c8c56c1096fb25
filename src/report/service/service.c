#include "report/service/service.h"

#include "report/service/steps.h"

static GArray *findings_new(void)
{
    GArray *findings = g_array_new(false, false, sizeof(struct finding));
    g_array_set_clear_func(findings, (GDestroyNotify)finding_clear);
    return findings;
}

static const char *commonest_name(const GArray *members)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *commonest = NULL;
    for (guint i = 0, most = 0; i < members->len; i++) {
        char *name = g_array_index(members, struct member, i).name;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1;
        g_hash_table_insert(counts, name, GUINT_TO_POINTER(count));
        commonest = count > most ? name : commonest;
        most = MAX(most, count);
    }
    return commonest;
}

static void add_up(struct service *service)
{
    const GArray *members = service->members.items;
    MODEL_TABLE_FILL(service->processes, members->len);
    for (guint i = 0; i < members->len; i++) {
        const struct member *member = &g_array_index(members, struct member, i);
        service->processes.items[i] =
            (struct examined){.member = member, .inherited_bytes = NAN, .findings = findings_new()};
        service->traced += member->trace != NULL;
        if (isnan(member->pss_bytes))
            continue;
        service->running++;
        service->pss_bytes += member->pss_bytes;
        service->private_bytes += member->private_bytes;
        service->summed_rss_bytes += member->rss_bytes;
    }
    if (service->running == 0)
        service->pss_bytes = service->private_bytes = service->summed_rss_bytes = NAN;
    service->shared_bytes = service->pss_bytes - service->private_bytes;
    service->name = commonest_name(members);
}

static double stake(const struct finding *finding)
{
    return figure_or_zero(finding_is_about_time(finding) ? finding->ns_at_stake
                                                         : finding->bytes_at_stake);
}

static int gravest_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->severity != b->severity)
        return (int)b->severity - (int)a->severity;
    return (a->share < b->share) - (a->share > b->share);
}

// A share of one process says nothing of its weight in the service.
static int gravest_merged_first(const void *left, const void *right)
{
    const struct merged_finding *a = left, *b = right;
    if (a->worst->severity != b->worst->severity)
        return (int)b->worst->severity - (int)a->worst->severity;
    return (fmax(a->bytes, 0) < fmax(b->bytes, 0)) - (fmax(a->bytes, 0) > fmax(b->bytes, 0));
}

static struct merged_finding *merged_like(GArray *all, const struct finding *finding,
                                          const struct examined *whose)
{
    for (guint i = 0; i < all->len; i++)
        if (g_str_equal(g_array_index(all, struct merged_finding, i).worst->id, finding->id))
            return &g_array_index(all, struct merged_finding, i);
    struct merged_finding merged = {finding, whose, g_array_new(false, false, sizeof(pid_t)), 0};
    g_array_append_val(all, merged);
    return &g_array_index(all, struct merged_finding, all->len - 1);
}

static void merge(GArray *all, const struct finding *finding, const struct examined *whose)
{
    struct merged_finding *merged = merged_like(all, finding, whose);
    bool is_note = finding->severity == FINDING_NOTE,
         was_note = merged->worst->severity == FINDING_NOTE;
    if (is_note && !was_note)
        return;
    if (was_note && !is_note) {
        g_array_set_size(merged->pids, 0);
        merged->bytes = 0;
    }
    if (finding->severity > merged->worst->severity ||
        (finding->severity == merged->worst->severity && stake(finding) > stake(merged->worst))) {
        merged->worst = finding;
        merged->whose = whose;
    }
    merged->bytes += is_note ? NAN : finding->bytes_at_stake.value;
    if (whose)
        g_array_append_val(merged->pids, whose->member->pid);
}

static void clear_merged(void *merged)
{
    g_array_unref(((struct merged_finding *)merged)->pids);
}

static void merge_all(struct service *service)
{
    service->findings = g_array_new(false, false, sizeof(struct merged_finding));
    g_array_set_clear_func(service->findings, clear_merged);
    for (guint i = 0; i < service->own_findings->len; i++)
        merge(service->findings, &g_array_index(service->own_findings, struct finding, i), NULL);
    for (size_t i = 0; i < service->processes.count; i++) {
        const struct examined *examined = &service->processes.items[i];
        g_array_sort(examined->findings, gravest_first);
        for (guint j = 0; j < examined->findings->len; j++)
            merge(service->findings, &g_array_index(examined->findings, struct finding, j),
                  examined);
    }
    g_array_sort(service->findings, gravest_merged_first);
}

struct service *service_new(const struct selection *selection, GError **error)
{
    struct members members;
    if (!members_read(selection, &members, error)) {
        members_clear(&members);
        return NULL;
    }
    struct service *service = g_new(struct service, 1);
    *service = (struct service){.selection = selection_in_words(selection),
                                .members = members,
                                .own_findings = findings_new()};
    add_up(service);
    service_examine(service);
    service_compare(service);
    merge_all(service);
    service_conclude(service);
    return service;
}

void service_free(struct service *service)
{
    if (!service)
        return;
    for (size_t i = 0; i < service->processes.count; i++) {
        g_free(service->processes.items[i].doubt);
        g_free(service->processes.items[i].holder);
        g_array_unref(service->processes.items[i].findings);
    }
    g_free(service->processes.items);
    g_array_unref(service->own_findings);
    g_array_unref(service->findings);
    g_array_unref(service->doubts);
    g_ptr_array_unref(service->verdict);
    g_ptr_array_unref(service->caveats);
    members_clear(&service->members);
    g_free(service->selection);
    g_free(service->headline);
    g_free(service);
}
