// What a unit's sandbox lets a service do with a path, after systemd.exec(5).
#pragma once

#include "doctor/start/unit.h"

// Each is the setting that imposes it, or NULL.
struct sandbox_view {
    const struct unit_setting *hidden_by;  // the path cannot be reached
    const struct unit_setting *private_by; // the service sees a fresh file system there
    const struct unit_setting *read_only_by;
    const struct unit_setting *not_executable_by;
    const struct unit_setting *created_by; // systemd makes the directory, for the service's user
};

// `unit` may be NULL, which is no sandbox.
struct sandbox_view sandbox_view(const struct unit *unit, const char *path);

// Whether `path` is `directory` or lies in it, once links are resolved.
bool path_is_within(const char *path, const char *directory);
