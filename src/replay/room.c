#include "replay/room.h"

#include "proc/cgroup.h"
#include "wire/less.h"
#include "words/units.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// What is left to the others: a part of what was available, and no less than a worker can take
// between two looks of the watch.
enum { RESERVE_PARTS = 10, LEAST_RESERVE_BYTES = 128 << 20, LOOK_US = 10000 };

// Of the tool and the worker: their buffers, and their tables for each live block.
enum { FIXED_BYTES = 16 << 20, FULL_BLOCK_BYTES = 96, SAMPLED_BLOCK_BYTES = 40 };

struct room_watch {
    GThread *thread;
    pid_t worker;
    uint64_t least_bytes;
};

static double needed_bytes(const struct trace *trace, const struct rest *rest,
                           const struct plan *plan)
{
    int64_t blocks = 0;
    for (size_t i = 0; i < trace->ticks.count; i++)
        blocks = MAX(blocks, trace->ticks.items[i].live_blocks);
    double table_bytes = (double)MAX((uint64_t)blocks, plan->peak_live_blocks) *
                         (plan->lives ? SAMPLED_BLOCK_BYTES : FULL_BLOCK_BYTES);
    return FIXED_BYTES + table_bytes + (double)rest->peak_heap_bytes;
}

bool room_find(struct room *room, const struct trace *trace, const struct rest *rest,
               const struct plan *plan, GError **error)
{
    uint64_t available_bytes = cgroup_available_bytes(getpid());
    uint64_t reserve_bytes = MAX(available_bytes / RESERVE_PARTS, LEAST_RESERVE_BYTES);
    *room = (struct room){available_bytes, wire_less(available_bytes, reserve_bytes),
                          (uint64_t)MIN(needed_bytes(trace, rest, plan), 0x1p62)};
    return room->needed_bytes <= room->limit_bytes ||
           trace_fail(error, TRACE_ERROR_REFUSED,
                      "the replay would take about %s of memory, and only %s are available to this "
                      "command, of which it leaves %s to others: run 'malltrace pack', and replay "
                      "that file on a machine with room",
                      BYTES(room->needed_bytes), BYTES(available_bytes),
                      BYTES(available_bytes - room->limit_bytes));
}

static bool has_ended(pid_t worker)
{
    siginfo_t info = {0};
    return waitid(P_PID, worker, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static void *keep_watch(void *context)
{
    const struct room_watch *watch = context;
    for (; !has_ended(watch->worker); g_usleep(LOOK_US))
        if (cgroup_available_bytes(getpid()) < watch->least_bytes)
            return GINT_TO_POINTER(kill(watch->worker, SIGKILL) == 0);
    return NULL;
}

struct room_watch *room_watch_start(const struct room *room, pid_t worker)
{
    struct room_watch *watch = g_new(struct room_watch, 1);
    watch->worker = worker;
    watch->least_bytes = (room->available_bytes - room->limit_bytes) / 2;
    watch->thread = g_thread_new("room", keep_watch, watch);
    return watch;
}

bool room_watch_finish(struct room_watch *watch)
{
    bool was_ended = g_thread_join(watch->thread) != NULL;
    g_free(watch);
    return was_ended;
}
