#include "shim/base/share.h"

#include "shim/base/directory.h"
#include "shim/base/settings.h"
#include "shim/base/try_lock.h"
#include "wire/less.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>

enum {
    NEW_TRACE_BYTES = 96 * 1024, // about what one takes before its program has done anything
    // Processes share no counter, so they sweep by lot: one start in this many, since a killed
    // process does not get to, and exits this often while a budget's worth of traces arrives.
    SWEEP_ODDS = 32,
    LONGEST_PAUSE_S = 64, // between looks that found no room
};

static const char *directory;
static struct statfs file_system; // as it was when the trace started
static uint64_t spare_bytes;      // the room at the latest answer, for when there is no asking

static struct {
    struct try_lock lock;
    struct wire_space space; // as last measured
    time_t taken_s, pause_s; // no other look for this long after one that found no room
} seen;

static time_t clock_s(void)
{
    struct timespec now = {0};
    system_call(clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

// At worst, all that is in use is traces.
static struct wire_space worst_case(const struct statfs *where)
{
    return (struct wire_space){
        .total_bytes = where->f_blocks * where->f_frsize,
        .free_bytes = where->f_bavail * where->f_frsize,
        .trace_bytes = (where->f_blocks - where->f_bfree) * where->f_frsize,
        .share_percent = settings.share_percent,
        .is_in_memory = where->f_type == TMPFS_MAGIC,
    };
}

// After a chroot or a setuid, the path may lead elsewhere or nowhere.
static bool read_space(struct wire_space *space)
{
    struct statfs where = {0};
    if (system_call(statfs, directory, &where) != 0 || where.f_type != file_system.f_type ||
        memcmp(&where.f_fsid, &file_system.f_fsid, sizeof where.f_fsid) != 0)
        return false;
    *space = worst_case(&where);
    return true;
}

static void measure(struct wire_space *space, uint64_t own_bytes)
{
    if (!directory_measure(directory, space))
        space->trace_bytes = own_bytes;
    seen.space = *space;
    seen.taken_s = clock_s();
}

static void sweep(struct wire_space *space)
{
    struct wire_retention rules = {*space, settings.keep_bytes,
                                   .spares_routine = settings.keep_is_set};
    if (!settings.keep_is_set && !space->is_in_memory)
        rules.finished_bytes = UINT64_MAX;
    if (settings.keep_bytes != KEEP_ALL && directory_sweep(directory, &rules))
        *space = rules.space;
}

static enum wire_claim usual_claim(void)
{
    return settings.full ? WIRE_CLAIM_FULL : WIRE_CLAIM_USUAL;
}

long share_admit(const char *where, bool is_fork_child)
{
    directory_after_fork();
    directory = where;
    seen = (typeof(seen)){0};
    spare_bytes = UINT64_MAX;
    // Creating the file will tell what is wrong with the directory.
    if (system_call(statfs, directory, &file_system) != 0)
        return 0;
    enum wire_claim claim = is_fork_child ? WIRE_CLAIM_CHILD : usual_claim();
    struct wire_space space = worst_case(&file_system);
    if (wire_room_bytes(&space, claim, 0) < NEW_TRACE_BYTES)
        measure(&space, 0);
    if (wire_room_bytes(&space, claim, 0) < NEW_TRACE_BYTES || directory_draw_lot(SWEEP_ODDS) == 0)
        sweep(&space);
    spare_bytes = wire_room_bytes(&space, usual_claim(), 0);
    if (wire_room_bytes(&space, claim, 0) >= NEW_TRACE_BYTES)
        return 0;
    return space.free_bytes < NEW_TRACE_BYTES ? -ENOSPC : -EDQUOT;
}

// For a second, a look holds, if all that has been used since is taken for traces.
static uint64_t room_by_looking(struct wire_space *space, uint64_t own_bytes, uint64_t bytes)
{
    time_t age_s = clock_s() - seen.taken_s;
    space->trace_bytes =
        seen.space.trace_bytes + wire_less(seen.space.free_bytes, space->free_bytes);
    space->host_bytes = seen.space.host_bytes;
    bool holds = age_s <= 1 && space->free_bytes <= seen.space.free_bytes;
    uint64_t room = holds ? wire_room_bytes(space, usual_claim(), own_bytes) : 0;
    if (room >= bytes || age_s < seen.pause_s)
        return room;
    measure(space, own_bytes);
    room = wire_room_bytes(space, usual_claim(), own_bytes);
    time_t longer_s = seen.pause_s < LONGEST_PAUSE_S / 2 ? 2 * seen.pause_s + 1 : LONGEST_PAUSE_S;
    seen.pause_s = room >= bytes ? 0 : longer_s;
    return room;
}

bool share_allows(uint64_t own_bytes, uint64_t bytes)
{
    struct wire_space space;
    uint64_t room = load_relaxed(&spare_bytes);
    if (read_space(&space)) {
        uint64_t sure_room = wire_room_bytes(&space, usual_claim(), own_bytes);
        if (sure_room >= bytes) {
            room = sure_room;
        } else if (try_lock_take(&seen.lock)) {
            room = room_by_looking(&space, own_bytes, bytes);
            try_lock_release(&seen.lock);
        }
    }
    store_relaxed(&spare_bytes, room >= bytes ? room - bytes : room);
    return room >= bytes;
}

void share_at_exit(uint64_t own_bytes)
{
    uint64_t budget_bytes =
        settings.keep_bytes < DEFAULT_KEEP_BYTES ? settings.keep_bytes : DEFAULT_KEEP_BYTES;
    struct wire_space space;
    if (directory_draw_lot(budget_bytes / SWEEP_ODDS + 1) >= own_bytes || !read_space(&space) ||
        !try_lock_take(&seen.lock))
        return;
    sweep(&space);
    try_lock_release(&seen.lock);
}
