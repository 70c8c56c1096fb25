// Finds processes: by their ancestor, their systemd unit or their cgroup. The caller is never one.
// Each gives an array of pid_t, which may be empty, or NULL with an error that names the cause.
#pragma once

#include <glib.h>
#include <sys/types.h>

GArray *family_of_tree(pid_t root, GError **error);

// `unit` has its suffix, as in "mariadb.service", and may have wildcards.
GArray *family_of_unit(const char *unit);

// `path` is a cgroup's directory, or its path as /proc/PID/cgroup gives it. Those below it count.
GArray *family_of_cgroup(const char *path, GError **error);
