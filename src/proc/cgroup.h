// A process's cgroup, and the limit on its memory, as this process sees them.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct wire_memory_limit;

// The directory of its memory controller's cgroup, or an empty string.
char *cgroup_of(pid_t pid);

// Of the tightest of that cgroup and its ancestors, or else of the machine.
bool cgroup_read_limit(const char *directory, struct wire_memory_limit *limit);

// How much more a process could take before its limit, or the machine's, is met.
uint64_t cgroup_available_bytes(pid_t pid);

// False if the cgroup is gone.
bool cgroup_read_oom_kills(const char *directory, uint64_t *kills);
