// What `replay` and `compare` share: the flags that name backends and outputs, and printing.
#pragma once

#include "replay/ranking.h"

struct ranking_flags {
    char **backend_texts;
    gboolean json;
    char *html_path;

    GPtrArray *backends; // of struct backend_spec
    char *not_installed; // a note, or NULL
};

#define RANKING_OPTIONS(flags)                                                                \
    {"backend",                                                                               \
     'b',                                                                                     \
     0,                                                                                       \
     G_OPTION_ARG_FILENAME_ARRAY,                                                             \
     &(flags).backend_texts,                                                                  \
     "glibc, jemalloc, tcmalloc, mimalloc or a library's path, with any settings; repeat it", \
     "B[:NAME=VALUE,...]"},                                                                   \
        {"json", 0, 0, G_OPTION_ARG_NONE, &(flags).json, "Print JSON, in bytes", NULL},       \
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &(flags).html_path, "Also write a page", "FILE"}

// Checks all that can be checked before the long work, and fills in the second group of fields.
// Without --backend, those are the installed allocators. Returns an exit status.
int ranking_flags_check(struct ranking_flags *flags, bool with_cures);

// Returns an exit status, which is a failure if a backend that was asked for failed.
int ranking_flags_print(struct ranking_flags *flags, struct ranking *ranking);

void ranking_flags_clear(struct ranking_flags *flags);
