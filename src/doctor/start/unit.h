// A systemd service as its files define it: the unit file, under any alias or template, and its
// drop-ins, read in systemd's order. No running systemd is needed, and SYSTEMD_UNIT_PATH applies.
#pragma once

#include <glib.h>
#include <stdbool.h>

struct unit_setting {
    char *key, *value;
    char *place; // "FILE:LINE"
};

struct unit {
    char *name;          // as systemd knows it, whichever alias was asked for
    bool of_user;        // it belongs to a user's service manager
    GPtrArray *settings; // of [Service], in order
    GPtrArray *ignored;  // struct unit_setting: lines that systemd skips; `key` says why
};

// `name` may also be a unit file's path, whose directory is then searched first.
struct unit *unit_load(const char *name, bool of_user, GError **error);
void unit_free(struct unit *unit);

void unit_ignore(struct unit *unit, const char *reason, const char *text, const char *place);

// The assignment that is in force, or NULL if there is none or it is empty.
const struct unit_setting *unit_last(const struct unit *unit, const char *key);

// That assignment, unless it is a boolean that says no.
const struct unit_setting *unit_enabled(const struct unit *unit, const char *key);

// The assignments of a list, from the last empty one on. Free the array only.
GPtrArray *unit_list(const struct unit *unit, const char *key);
