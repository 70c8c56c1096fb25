// Everything that decides how a program will next be started: its command, user and variables, its
// systemd unit, its option files, and the shim that it would load.
#pragma once

#include "doctor/start/command.h"
#include "doctor/start/option_file.h"
#include "doctor/start/unit_environment.h"
#include "proc/process.h"

struct start {
    struct command command;
    const struct binary *program;  // the command's, or the present run's
    char *name;                    // of the program to trace, as MALLTRACE_ONLY knows it
    GStrv typed;                   // the command line, if that is what was given
    const char *root;              // what to put before its paths
    const struct process *process; // the present run, or NULL

    struct unit *unit; // or NULL
    struct unit_environment unit_environment;

    struct option_files *options; // of a MySQL or MariaDB server, or NULL
    bool uses_safe_script;        // mysqld_safe or mariadbd-safe starts that server
    GStrv safe_directories;       // where MySQL's script takes a malloc-lib from; NULL: anywhere

    char *shim_entry;    // as LD_PRELOAD names it, or else the tool's own; NULL if that is missing
    bool is_preloaded;   // LD_PRELOAD names it already
    char *shim_path;     // where the loader would find it, or NULL
    struct binary *shim; // NULL if that cannot be read
};

struct start *start_of_command(char **words, GError **error);
struct start *start_of_unit(const char *name, bool of_user, GError **error);

// Through its unit, if that is what started it. `process` must outlive the result.
struct start *start_of_process(const struct process *process);

void start_free(struct start *start);

// NULL if it is not set, or empty.
const char *start_variable(const struct start *start, const char *name);
