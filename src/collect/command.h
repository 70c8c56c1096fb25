// The command that `run` starts, and every process that it leaves behind: this process becomes
// their reaper, and passes its own signals on to them. There is one command to a process, and it
// must be started before any thread.
#pragma once

#include "trace/error.h"

#include <sys/types.h>

struct command {
    pid_t pid;
    bool ended; // the command itself has, with this wait status:
    int wait_status;
    bool all_ended;   // and so have its descendants
    bool interrupted; // the terminal sent SIGINT, SIGQUIT or SIGHUP
    bool let_go;      // it did so after the command had ended: the daemons are to be left running
    int signals;      // a signalfd
};

// Searches PATH. The command inherits descriptors, limits and signal settings as they were. The
// error is G_FILE_ERROR_NOENT if there is no such program.
bool command_start(struct command *command, char **argv, char **environment, GError **error);

// Waits at most this long for a signal or for a process to end, and deals with it. Calls
// `before_reaping` while a process that has ended can still be asked how.
void command_wait(struct command *command, int timeout_ms, void (*before_reaping)(void *),
                  void *context);
