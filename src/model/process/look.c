#include "model/process/look.h"

#include "proc/cgroup.h"

#include <time.h>
#include <unistd.h>

enum { SECOND_NS = 1000000000 };

// In whole seconds, as the kernel gives it, so that two looks agree on when a process started.
static uint64_t boot_realtime_ns(void)
{
    struct timespec since_boot;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    uint64_t ns = (uint64_t)g_get_real_time() * 1000 -
                  ((uint64_t)since_boot.tv_sec * SECOND_NS + (uint64_t)since_boot.tv_nsec);
    return ns - ns % SECOND_NS;
}

// Only those that steer an allocator or the loader: any other may be a secret.
static void list_settings(const struct process *process, char *list, size_t room)
{
    for (GStrv entry = process->environment; *entry; entry++) {
        size_t bytes = strlen(*entry) + 1;
        if (bytes < room && strchr(*entry, '=') &&
            (allocator_steered_by(*entry) != &unknown_allocator ||
             g_str_has_prefix(*entry, "LD_PRELOAD="))) {
            list = mempcpy(list, *entry, bytes);
            room -= bytes;
        }
    }
}

static void describe_process(const struct process *process, struct wire_process *to)
{
    *to = (struct wire_process){
        .pid = (uint32_t)process->pid,
        .parent_pid = (uint32_t)process->status.parent_pid,
        .uid = process->status.uid,
        .state = WIRE_RUNNING,
        .page_bytes = (uint32_t)getpagesize(),
        .machine = process->program->machine,
        .start_boottime_ns = process->status.start_boottime_ns,
        .start_realtime_ns = boot_realtime_ns() + process->status.start_boottime_ns,
        .end_ns = MAX(process->age_ns, 1),
    };
    g_autofree char *cgroup = cgroup_of(process->pid);
    g_strlcpy(to->name, process->status.name, sizeof to->name);
    g_strlcpy(to->executable, process->program->path, sizeof to->executable);
    g_strlcpy(to->cgroup, cgroup, sizeof to->cgroup);
    list_settings(process, to->settings, sizeof to->settings);
}

static void look_at_status(const struct proc_status *status, struct trace_look *look)
{
    look->user_ns = status->user_ns;
    look->system_ns = status->system_ns;
    look->minor_faults = status->minor_faults;
    look->amounts.threads = status->threads;
    look->amounts.rss_peak_bytes = status->rss_peak_bytes;
    look->amounts.vsz_bytes = status->vsz_bytes;
    look->amounts.swap_bytes = status->swap_bytes;
}

// It is checked as one from a file would be, since the process's memory is trusted no more.
static struct trace_look *take_look(const struct process *process, struct model_request request,
                                    struct wire_header *header)
{
    struct trace_look *look = g_new0(struct trace_look, 1);
    describe_process(process, &header->process);
    g_strlcpy(header->host, g_get_host_name(), sizeof header->host);
    look_at_status(&process->status, look);
    look->flags |= cgroup_read_limit(header->process.cgroup, &look->limit) ? LOOK_HAS_LIMIT : 0;
    look_at_allocator(process, &header->backend, look);
    g_autoptr(GArray) heaps = look_at_heap(process, request, &header->backend, look);
    look_at_mappings(process, heaps, look);
    g_autoptr(GBytes) taken = g_bytes_new_take(look, sizeof *look);
    return trace_look_read(taken);
}

struct model *model_of_process(pid_t pid, struct model_request request, GError **error)
{
    struct process *process = process_inspect(pid, PROC_SMAPS, error);
    if (!process)
        return NULL;
    struct wire_header header = {
        .magic = WIRE_MAGIC,
        .version = WIRE_VERSION,
        .file_bytes = sizeof header,
        .header_bytes = sizeof header,
        .peak_rss_bytes = process->status.rss_peak_bytes,
    };
    g_autofree struct trace_look *look = take_look(process, request, &header);
    struct model *model = model_of_look(&header, look);
    model->inspected = process;
    model->visible_pid = pid;
    model->children = proc_count_children(pid);
    return model;
}
