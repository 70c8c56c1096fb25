// Detaches once a time is up, from a process of its own that outlives the command.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// The shim stops recording this much later by itself, in case that process is killed.
#define TIMER_GRACE_NS UINT64_C(3000000000)

// `path` is that of the running trace, from whose start the time counts.
bool timer_start(pid_t pid, const char *path, uint64_t duration_ns, GError **error);
