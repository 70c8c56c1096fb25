// Finds the files that make up a systemd service.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Returns their paths in reading order, the unit file first, and the unit's own name.
GPtrArray *unit_files_find(const char *name, bool of_user, char **own_name, GError **error);
