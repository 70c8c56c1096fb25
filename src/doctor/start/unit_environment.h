// The variables that systemd gives a service: Environment=, then each EnvironmentFile=, which
// overrides those wherever it stands, less UnsetEnvironment=.
#pragma once

#include "doctor/start/unit.h"

struct unit_environment {
    GStrv variables;
    char *preload_file; // the environment file that has the last word on LD_PRELOAD, or NULL
    char *unread;       // why an environment file could not be read, or NULL
    const struct unit_setting *preload_unset_by;
};

// Assignments that systemd skips are added to the unit's ignored lines.
void unit_environment_read(struct unit *unit, struct unit_environment *environment);
void unit_environment_clear(struct unit_environment *environment);
