// The exact lines that make a program's next start a traced one.
#pragma once

#include "doctor/start/start.h"

enum recipe_kind {
    RECIPE_NONE, // the program cannot be traced, or is traced and needs no change
    RECIPE_COMMAND,
    RECIPE_DROP_IN,
    RECIPE_OPTION_FILE,
    RECIPE_ENVIRONMENT_FILE,
};

struct recipe {
    enum recipe_kind kind;
    char *file;       // that the lines go in, or NULL
    GPtrArray *lines; // for a command, the one line to run
    char *then;       // the command that applies them, or NULL
    char *directory;  // where the trace will be; NULL if that does not change
    bool cures_all;   // no problem is left for the operator
};

struct diagnosis;
void recipe_write(const struct diagnosis *diagnosis, struct recipe *recipe);
void recipe_clear(struct recipe *recipe);

// The parts that other recipes are made of. A word is quoted for a shell if it needs to be.
void recipe_begin_drop_in(const struct unit *unit, struct recipe *recipe);
void recipe_add_variable(struct recipe *recipe, const char *assignment);
void recipe_append_word(GString *line, const char *word);

// The value for LD_PRELOAD: the shim, then whatever else is preloaded now.
char *recipe_preload(const struct start *start);

// How many of the typed words belong to a wrapper that would undo LD_PRELOAD. 0 if there is none,
// or if it is inside a unit, a script or `sh -c`.
guint recipe_words_before_preload(const struct start *start);
