#include "output/json/service.h"

#include "output/json/limit.h"
#include "output/json/report.h"

static void put_process(json_object *object, const struct examined *examined)
{
    const struct member *member = examined->member;
    json_put_count(object, "pid", (uint64_t)member->pid);
    json_put_count(object, "parent_pid", (uint64_t)member->parent_pid);
    json_put_text(object, "name", member->name);
    json_put_text(object, "title", member->title);
    json_put_text(object, "state", trace_state_name(member->state));
    json_put_text(object, "trace", member->trace);
    json_put_bool(object, "examined", examined->is_examined);
    json_put_whole(object, "private_bytes", member->private_bytes);
    json_put_whole(object, "pss_bytes", member->pss_bytes);
    json_put_whole(object, "rss_bytes", member->rss_bytes);
    json_put_text(object, "largest_holder", examined->holder);
    json_object *findings = json_put_array(object, "findings");
    for (guint i = 0; i < examined->findings->len; i++)
        json_finding(findings, &g_array_index(examined->findings, struct finding, i));
}

static void put_merged(json_object *array, const struct merged_finding *merged)
{
    json_object *object = json_finding(array, merged->worst);
    json_object *pids = json_put_array(object, "pids");
    for (guint i = 0; i < merged->pids->len; i++)
        json_put_count(pids, NULL, (uint64_t)g_array_index(merged->pids, pid_t, i));
    json_put_whole(object, "worst_pid", merged->whose ? (double)merged->whose->member->pid : NAN);
    json_put_whole(object, "total_bytes_at_stake", merged->bytes);
}

json_object *json_service(const struct service *service)
{
    json_object *root = json_object_new_object();
    json_put_count(root, "schema", JSON_REPORT_SCHEMA);
    json_put_text(root, "headline", service->headline);
    json_put_text(root, "health", health_name(service->health));
    json_sentences(root, "verdict", service->verdict);
    json_doubts(root, service->doubts);
    json_object *findings = json_put_array(root, "findings");
    for (guint i = 0; i < service->findings->len; i++)
        put_merged(findings, &g_array_index(service->findings, struct merged_finding, i));
    json_sentences(root, "caveats", service->caveats);
    json_memory_limit(root, &service->members.limits, &service->headroom);

    json_object *object = json_put_object(root, "service");
    json_put_text(object, "name", service->name);
    json_put_text(object, "selection", service->selection);
    json_put_whole(object, "pss_bytes", service->pss_bytes);
    json_put_whole(object, "shared_bytes", service->shared_bytes);
    json_put_whole(object, "private_bytes", service->private_bytes);
    json_put_whole(object, "summed_rss_bytes", service->summed_rss_bytes);
    json_object *processes = json_put_array(object, "processes");
    for (size_t i = 0; i < service->processes.count; i++)
        put_process(json_put_object(processes, NULL), &service->processes.items[i]);
    return root;
}
