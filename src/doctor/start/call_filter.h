// A unit's SystemCallFilter=. Its @groups differ between versions of systemd, so they are asked of
// the installed systemd-analyze, which needs no running systemd.
#pragma once

#include "doctor/start/unit.h"

struct call_filter {
    bool lists_allowed; // or else it lists what is denied
    GHashTable *calls;
};

// NULL without an error if the unit has no filter.
struct call_filter *call_filter_read(const struct unit *unit, GError **error);
void call_filter_free(struct call_filter *filter);

bool call_filter_allows(const struct call_filter *filter, const char *call);
