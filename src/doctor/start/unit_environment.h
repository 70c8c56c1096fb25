// The variables that systemd gives a service: Environment=, then each EnvironmentFile=, which
// overrides those wherever it stands, less UnsetEnvironment=.
#pragma once

#include "doctor/start/unit.h"

struct unit_environment {
    GStrv variables;
    GArray *from_files; // which file sets which, in reading order
    char *unread;       // why an environment file could not be read, or NULL
    const struct unit_setting *preload_unset_by;
};

// Assignments that systemd skips are added to the unit's ignored lines.
void unit_environment_read(struct unit *unit, struct unit_environment *environment);
void unit_environment_clear(struct unit_environment *environment);

// The last environment file that sets any of these, each a NAME=value; or NULL.
const char *unit_environment_file(const struct unit_environment *environment, GStrv variables);
