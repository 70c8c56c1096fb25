// Follows a command line through wrappers (env, sudo, nice), `sh -c` and #! lines, to the program
// that runs in the end. Nothing is run.
#pragma once

#include "doctor/start/account.h"
#include "proc/binary.h"

struct command {
    GStrv words;       // from the last program or script on
    GStrv environment; // as that one gets it
    struct account account;
    struct binary *program;
    char *script;          // the script that `program` interprets, or NULL
    bool is_wrapped;       // other programs start before it
    char *preload_dropper; // what removes or replaces LD_PRELOAD on the way, or NULL
    GStrv after_dropper;   // the command that this goes on to run
};

bool command_follow(struct command *command, char **words, char **environment,
                    struct account account, GError **error);
void command_clear(struct command *command);

// Searches the environment's PATH, then the sbin directories, which a user's PATH often lacks.
char *command_find(const char *name, char **environment);
