// The flags that name a whole service, for every verb that takes one.
#pragma once

#include "model/service/members.h"

extern char *selection_flags[SELECT_DIRECTORY];

#define SELECTION_OPTIONS                              \
    {"tree",                                           \
     0,                                                \
     0,                                                \
     G_OPTION_ARG_FILENAME,                            \
     &selection_flags[SELECT_TREE],                    \
     "A service: this process and its descendants",    \
     "PID"},                                           \
        {"unit",                                       \
         0,                                            \
         0,                                            \
         G_OPTION_ARG_FILENAME,                        \
         &selection_flags[SELECT_UNIT],                \
         "A service: the processes of a systemd unit", \
         "NAME"},                                      \
        {"cgroup",                                     \
         0,                                            \
         0,                                            \
         G_OPTION_ARG_FILENAME,                        \
         &selection_flags[SELECT_CGROUP],              \
         "A service: the processes of a cgroup",       \
         "PATH"}

// From those flags, or from an operand that is a directory. The kind is SELECT_NONE if no service
// was named. Exits with CLI_USAGE if more than one thing was.
struct selection selection_from(const char *operand);
