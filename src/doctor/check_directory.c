// Checks of the directory that the trace would go to.
#include "doctor/checks.h"

#include "doctor/start/sandbox.h"
#include "doctor/trace_directory.h"
#include "words/units.h"

#include <linux/magic.h>
#include <sys/vfs.h>

enum { LEAST_FREE_BYTES = 8 << 20 }; // what a server's trace soon takes

static bool cure_with_another(const struct start *start, struct remark *remark)
{
    return start->unit ||
           remark_cure(remark,
                       "Set MALLTRACE_DIR to a directory that %s can write to, best on a tmpfs.",
                       start->command.account.name);
}

static bool read_mount(const struct diagnosis *diagnosis, struct statfs *mount)
{
    g_autofree char *path = g_strconcat(diagnosis->start->root, diagnosis->directory, NULL);
    return !sandbox_view(diagnosis->start->unit, diagnosis->directory).private_by &&
           statfs(path, mount) == 0;
}

// A server that has its trace may well have had other rights when it made it.
bool check_directory_unwritable(const struct diagnosis *diagnosis, struct remark *remark)
{
    g_autofree char *objection = trace_directory_objection(diagnosis->start, diagnosis->directory);
    return objection && !diagnosis->trace_path &&
           remark_say(remark, "No trace can be written to %s: %s.", diagnosis->directory,
                      objection) &&
           cure_with_another(diagnosis->start, remark);
}

bool check_directory_full(const struct diagnosis *diagnosis, struct remark *remark)
{
    struct statfs mount;
    if (!read_mount(diagnosis, &mount) || mount.f_blocks == 0) // no blocks: no limit
        return false;
    uint64_t free_bytes = (uint64_t)mount.f_bavail * (uint64_t)mount.f_bsize;
    return free_bytes < LEAST_FREE_BYTES &&
           remark_say(remark, "%s has only %s free, so a trace could not grow.",
                      diagnosis->directory, BYTES(free_bytes)) &&
           remark_cure(remark, "Make room; 'malltrace clean' removes finished traces.");
}

bool check_directory_sandboxed(const struct diagnosis *diagnosis, struct remark *remark)
{
    struct sandbox_view view = sandbox_view(diagnosis->start->unit, diagnosis->directory);
    if (view.hidden_by)
        return remark_say(remark, SETTING_FORMAT " hides %s from the service.",
                          SETTING(view.hidden_by), diagnosis->directory);
    if (view.private_by)
        return remark_say(
            remark, SETTING_FORMAT " gives the service its own %s, which is deleted when it stops.",
            SETTING(view.private_by), diagnosis->directory);
    return view.read_only_by &&
           remark_say(remark,
                      SETTING_FORMAT " makes %s read-only, and no ReadWritePaths= exempts it.",
                      SETTING(view.read_only_by), diagnosis->directory);
}

static const struct unit_setting *remover_of(const struct start *start, const char *directory)
{
    const struct unit_setting *creator = sandbox_view(start->unit, directory).created_by;
    const struct unit_setting *kept = unit_enabled(start->unit, "RuntimeDirectoryPreserve");
    if (creator && g_str_equal(creator->key, "RuntimeDirectory"))
        return kept && !g_str_equal(kept->value, "restart") ? NULL : creator;
    if (!path_is_within(directory, "/dev/shm") || start->command.account.uid == 0)
        return NULL;
    const struct unit_setting *dynamic = unit_enabled(start->unit, "DynamicUser");
    return dynamic ? dynamic : unit_enabled(start->unit, "RemoveIPC");
}

bool check_trace_removed(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct unit_setting *setting = remover_of(diagnosis->start, diagnosis->directory);
    return setting && remark_say(remark,
                                 SETTING_FORMAT " deletes the trace from %s when the service stops "
                                                "or is killed, which is when you need it.",
                                 SETTING(setting), diagnosis->directory);
}

bool check_directory_on_disk(const struct diagnosis *diagnosis, struct remark *remark)
{
    struct statfs mount;
    return read_mount(diagnosis, &mount) && mount.f_type != TMPFS_MAGIC &&
           mount.f_type != RAMFS_MAGIC &&
           remark_say(remark,
                      "%s is on a disk, where writeback and snapshots can stall the program's "
                      "writes to its trace.",
                      diagnosis->directory) &&
           remark_cure(remark, "In production, choose a tmpfs such as /dev/shm.");
}
