// The limit on a process's memory, and how much of it is taken: that of the tightest of its cgroup
// and the ancestors, in version 1 or 2, or else the machine's. The shim reads it from inside and
// the tool from outside, with this one reader, which allocates nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE_CGROUP_ROOT "/sys/fs/cgroup"
enum { WIRE_CGROUP_BYTES = 512 };

// Sealed. Bytes are those of everything under the limit, not of one process.
struct wire_memory_limit {
    uint64_t seal;
    uint64_t time_ns;
    uint64_t limit_bytes, used_bytes;
    uint64_t anon_bytes;
    uint64_t cache_bytes;                 // page cache, which the kernel takes back before it kills
    uint64_t swap_bytes, swap_room_bytes; // in use, and how much more may be
    uint64_t oom_kills;                   // so far, in the process's own cgroup
    uint64_t cgroup_length; // how much of that one's path names the cgroup with the limit; 0: none
};

struct wire_file_reader {
    // Returns the length, or less than 0 if the file cannot be read.
    long (*read)(const char *path, char *text, size_t room);
    char path[WIRE_CGROUP_BYTES + 32];
    char text[16384];
};

// The directory of the memory controller's cgroup, given a path such as /proc/self/cgroup. Empty if
// the process has none that can be seen from here.
void wire_find_cgroup(struct wire_file_reader *reader, const char *list,
                      char directory[WIRE_CGROUP_BYTES]);

// Fills in all but the seal and the time. False if neither a cgroup nor the machine gave a limit.
bool wire_read_memory_limit(struct wire_file_reader *reader, const char *directory,
                            struct wire_memory_limit *limit);

// Of this very cgroup. False if it is gone.
bool wire_read_oom_kills(struct wire_file_reader *reader, const char *directory, uint64_t *kills);
