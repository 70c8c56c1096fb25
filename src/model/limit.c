#include "model/limit.h"

#include "collect/oom_evidence.h"
#include "model/trace/fill.h"
#include "proc/cgroup.h"

void model_limits_add(struct model_limits *limits, const struct wire_memory_limit *from,
                      const char *cgroup)
{
    limits->readings.items =
        g_renew(struct model_limit, limits->readings.items, limits->readings.count + 1);
    limits->readings.items[limits->readings.count++] = (struct model_limit){
        SAME(time_ns),     SAME(limit_bytes), SAME(used_bytes),      SAME(anon_bytes),
        SAME(cache_bytes), SAME(swap_bytes),  SAME(swap_room_bytes), SAME(oom_kills),
    };
    g_free(limits->cgroup);
    limits->cgroup =
        from->cgroup_length ? g_strndup(cgroup, MIN(from->cgroup_length, strlen(cgroup))) : NULL;
}

void model_limits_read(struct model_limits *limits, const char *cgroup, uint64_t time_ns)
{
    struct wire_memory_limit now;
    if (!cgroup_read_limit(cgroup, &now))
        return;
    now.time_ns = time_ns;
    model_limits_add(limits, &now, cgroup);
}

void model_limits_clear(struct model_limits *limits)
{
    g_free(limits->cgroup);
    g_free(limits->readings.items);
}

void fill_memory_limits(struct model *model, const struct trace *trace)
{
    const struct wire_process *process = &trace->header.process;
    for (size_t i = 0; i < trace->memory_limits.count; i++)
        model_limits_add(&model->limits, &trace->memory_limits.items[i], process->cgroup);
    if (trace->state == TRACE_RUNNING && trace->pid) {
        g_autofree char *cgroup = cgroup_of(trace->pid);
        model_limits_read(&model->limits, cgroup, trace->duration_ns);
    }
    struct wire_oom_evidence oom = oom_evidence_of(trace);
    model->limits.later_oom_kills = oom.later_kills;
    model->limits.is_logged_oom_kill = oom.is_logged;
    model->limits.killed_anon_bytes = oom.anon_bytes;
}
