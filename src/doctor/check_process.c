// Checks of a present run: whether what was asked for took effect.
#include "doctor/checks.h"

#include "proc/loader.h"

static bool asks_for_shim(const struct process *process)
{
    g_auto(GStrv) preloads = loader_preloads(process->environment);
    for (GStrv library = preloads; *library; library++)
        if (loader_is_shim(*library))
            return true;
    return false;
}

bool check_not_loaded(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const struct process *process = start->process;
    if (!process || process_shim(process))
        return false;
    if (start->unit && start->is_preloaded && !process->environment_is_whole)
        return remark_say(remark, "%s sets LD_PRELOAD, but process %d has not loaded the shim.",
                          start->unit->name, process->pid) &&
               remark_cure(remark, "If no cause is listed here, it has not been restarted since.");
    if (!asks_for_shim(process))
        return false;
    remark_say(remark, "Process %d has LD_PRELOAD=%s, but the shim is not loaded.%s", process->pid,
               g_environ_getenv(process->environment, "LD_PRELOAD"),
               process->is_secure
                   ? " It gained privileges at its start, so the loader ignored that."
                   : "");
    return remark_cure(remark,
                       "If no cause is listed here, look for \"cannot be preloaded\" in its "
                       "error log, and for a denial by AppArmor or SELinux.");
}

bool check_not_recording(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct process *process = diagnosis->start->process;
    bool was_detached = process && process->environment_is_whole && !asks_for_shim(process) &&
                        !diagnosis->start->is_preloaded;
    return process && process_shim(process) && !diagnosis->trace_path && !was_detached &&
           remark_say(remark, "Process %d has loaded the shim, but writes no trace.",
                      process->pid) &&
           remark_cure(remark, "If no cause is listed here, look for a line that starts with "
                               "\"malltrace:\" in its error log.");
}

bool check_not_restarted(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const struct process *process = start->process;
    return process && start->unit && start->is_preloaded && !process_shim(process) &&
           process->environment_is_whole && !asks_for_shim(process) &&
           remark_say(remark, "%s sets LD_PRELOAD, but process %d did not get it.",
                      start->unit->name, process->pid) &&
           remark_cure(remark, "A changed unit applies after a daemon-reload and a restart.");
}

bool check_own_root(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const struct unit_setting *setting = unit_last(start->unit, "RootDirectory");
    if (!setting)
        setting = unit_last(start->unit, "RootImage");
    if (setting)
        remark_say(remark, SETTING_FORMAT " gives the service a file system that was not checked.",
                   SETTING(setting));
    else if (*start->root && !diagnosis->trace_path)
        remark_say(remark, "Process %d has a file system of its own, as in a container.",
                   start->process->pid);
    return remark->text &&
           remark_cure(remark, "Put the shim and libunwind in there, and point MALLTRACE_DIR at a "
                               "volume that outlasts it.");
}
