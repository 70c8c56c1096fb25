// The exact lines that start a traced program again with a cure, and traced as before.
#pragma once

#include "doctor/recipe.h"

struct restart {
    const char *program;
    GStrv settings;      // as its trace has them
    const char *library; // its allocator's path, or empty
    pid_t pid;           // if it still runs, and this process can see it; else 0
    const char *change;  // NAME=value, or several with a blank between them
};

// An array of struct recipe, which owns them. It has one, unless the process is gone: then it is
// not known how it was started, so there is a command, and a drop-in for a unit called UNIT.
GArray *restart_recipes(const struct restart *restart);
