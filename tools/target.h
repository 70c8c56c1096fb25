// From a TRACE|PID operand to what a verb works on, in one call.
#pragma once

#include "collect/locate.h"
#include "model/open.h"

// A row for a verb's options, which target_open() obeys.
extern gboolean target_names_types;
#define TARGET_TYPES_OPTION                                                    \
    {"types",                                                                  \
     0,                                                                        \
     0,                                                                        \
     G_OPTION_ARG_NONE,                                                        \
     &target_names_types,                                                      \
     "Read an untraced process's blocks, to name the C++ types that own them", \
     NULL}

// model_open(), with a progress bar while it reads a full trace's events or a process's heap.
struct model *target_open(const char *operand, GError **error);
