// How the process was started: its arguments and its environment. For start-up only.
#pragma once

#include <limits.h>

struct launch {
    char **argv;
    char **envp;
};

// A variable's value, or NULL if it is unset or empty, or the program is setuid.
const char *launch_variable(const struct launch *launch, const char *name);

// Also expands "~", which systemd and Docker pass on as it is.
void launch_absolute_path(const struct launch *launch, const char *given, char path[PATH_MAX]);

// The same for a library, unless it is a bare name or LD_PRELOAD could not carry the result.
void launch_pinned_library(const struct launch *launch, const char *given, char path[PATH_MAX]);

// Replaces the first whole `word` in a variable. The new entry has to outlive start-up.
enum { LAUNCH_ENTRY_BYTES = 2 * PATH_MAX };
void launch_replace_word(const struct launch *launch, const char *name, const char *word,
                         const char *path, char entry[LAUNCH_ENTRY_BYTES]);
