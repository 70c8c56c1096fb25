// MySQL's and MariaDB's option files (my.cnf), read as the server reads them, for one option:
// malloc-lib. No other value is kept, since these files hold passwords.
#pragma once

#include <glib.h>

struct malloc_lib {
    char *group; // in lower case; NULL on a command line
    char *name;  // as it was spelled
    char *value; // NULL if there is no =
    char *place; // "FILE:LINE", or "the command line"
};

struct option_files {
    GPtrArray *malloc_libs; // in reading order
    char *fault;            // why the server would refuse these files, or NULL
    char *skipped;          // a file that was not read and why, or NULL
};

// Reads the files that `command` would, following its --defaults-file and the like.
struct option_files *option_files_read(char **command, char **environment);
void option_files_free(struct option_files *files);
