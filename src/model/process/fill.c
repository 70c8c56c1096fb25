#include "model/process/fill.h"

#include "model/open.h"
#include "proc/cgroup.h"

#include <unistd.h>

static void fill_process(struct model *model)
{
    const struct process *process = model->inspected;
    model->state = TRACE_RUNNING;
    model->duration_ns = process->age_ns;
    model->visible_pid = process->pid;
    model->process = (struct model_process){
        .pid = (uint32_t)process->pid,
        .parent_pid = (uint32_t)process->status.parent_pid,
        .page_bytes = (uint32_t)getpagesize(),
        .start_realtime_ns = (uint64_t)g_get_real_time() * 1000 - process->age_ns,
        .name = g_strdup(process->status.name),
        .executable = g_strdup(process->program->path),
        .arguments = g_new0(char *, 1),
        .settings = g_new0(char *, 1),
    };
}

static void start_survey(struct model *model)
{
    const struct proc_status *status = &model->inspected->status;
    MODEL_TABLE_FILL(model->surveys, 1);
    model->surveys.items[0] = (struct model_survey){
        .tick = {.time_ns = model->duration_ns,
                 .has_rss = true,
                 .from_outside = true,
                 .threads = status->threads,
                 .rss_peak_bytes = status->rss_peak_bytes,
                 .vsz_bytes = status->vsz_bytes,
                 .user_ns = status->user_ns,
                 .system_ns = status->system_ns,
                 .minor_faults = status->minor_faults},
        .has_smaps = true,
        .lacks_owners = true,
        .smaps_swap_bytes = status->swap_bytes,
    };
}

static void fill_heap(struct model *model)
{
    if (!model_allocator(model)->has_arenas) {
        fill_mappings(model, NULL);
        blind_spots_add(model->blind_spots, "no_owners",
                        "which anonymous memory is the allocator's, and how much of that is free");
        return;
    }
    struct glibc_heaps heaps;
    glibc_heaps_find(model->inspected, &heaps);
    fill_mappings(model, &heaps);
    fill_arenas(model, &heaps);
    glibc_heaps_clear(&heaps);
}

struct model *model_of_process(pid_t pid, GError **error)
{
    struct process *process = process_inspect(pid, PROC_SMAPS, error);
    if (!process)
        return NULL;
    struct model *model = model_new();
    model->inspected = process;
    model->layout = g_new0(struct model_layout, 1);
    model->layout->least_free_bytes = NOT_OBSERVED;
    model->misses_blocks = model->misses_sizes = model->misses_libc_calls = true;
    blind_spots_add(model->blind_spots, "not_traced",
                    "bytes in use, who allocated them, whether they grow, and the allocator's "
                    "kernel calls, which all take a trace");
    fill_process(model);
    fill_allocator(model);
    g_autofree char *cgroup = cgroup_of(pid);
    model_limits_read(&model->limits, cgroup, model->duration_ns);
    model->children = proc_count_children(pid);
    start_survey(model);
    fill_heap(model);
    blind_spots_add(model->blind_spots, "stacks_guessed",
                    "which mappings are stacks: those were told by their guard pages");
    MODEL_TABLE_FILL(model->ticks, 1);
    model->ticks.items[0] = model->surveys.items[0].tick;
    return model;
}
