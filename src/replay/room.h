// Keeps a replay from being what runs its machine, or its cgroup, out of memory. There are three
// guards: it is refused if it is expected not to fit; a worker gives up before it passes its limit;
// and a worker is ended when other processes take what was available.
#pragma once

#include "replay/plan.h"
#include "replay/rest.h"

struct room {
    uint64_t available_bytes; // at the start
    uint64_t limit_bytes;     // for a worker; what is beyond it is left to the others
    uint64_t needed_bytes;    // for a backend that takes what the recorded one did
};

// False, with an error, if the replay would not fit. The plan of a full trace is still empty.
bool room_find(struct room *room, const struct trace *trace, const struct rest *rest,
               const struct plan *plan, GError **error);

struct room_watch;

struct room_watch *room_watch_start(const struct room *room, pid_t worker);

// Waits until the worker has ended, and does not reap it. True if the watch ended it.
bool room_watch_finish(struct room_watch *watch);
