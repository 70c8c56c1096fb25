// The limit on the process's memory, and what is known of its death.
#pragma once

#include "model/table.h"

// Bytes are those of everything under the limit: a cgroup, or the machine.
struct model_limit {
    uint64_t time_ns;
    uint64_t limit_bytes, used_bytes, anon_bytes;
    uint64_t cache_bytes;                 // page cache, which the kernel takes back before it kills
    uint64_t swap_bytes, swap_room_bytes; // in use, and how much more may be
    uint64_t oom_kills;                   // so far, in the process's own cgroup
};

struct model_limits {
    char *cgroup; // the directory of the one that sets the latest limit; NULL for the machine's
    MODEL_TABLE(struct model_limit) readings; // in time order; a running process's last is of now

    // Of a process that did not finish.
    uint64_t later_oom_kills;   // in its cgroup since the last reading, which may have been its own
    bool is_logged_oom_kill;    // the kernel's log names it
    uint64_t killed_anon_bytes; // by that log
};

// Adds a reading of now. `cgroup` is the directory of the process's own.
void model_limits_read(struct model_limits *limits, const char *cgroup, uint64_t time_ns);

void model_limits_clear(struct model_limits *limits);
