// Prometheus's text format, and the metrics that a process and a service both have. What was not
// observed has no series.
#pragma once

#include "report/report.h"

#include <stdio.h>

struct exposition {
    FILE *out;
    char *identity; // the labels that every series has
    // The current family. Its heading waits for its first series.
    const char *name, *help;
};

// NAME="VALUE", escaped. The caller frees it.
char *exposition_label(const char *name, const char *value);

// A metric is a family of one series. `key` is the name of one more label, or NULL.
void family(struct exposition *to, const char *name, const char *help);
void series(struct exposition *to, const char *key, const char *key_value, double value);
void metric(struct exposition *to, const char *name, const char *help, double value);

void exposition_state(struct exposition *to, enum trace_state state, double observed_unix_seconds);
void exposition_limit(struct exposition *to, const struct headroom *headroom);

// The findings are the gravest first.
void exposition_findings(struct exposition *to, enum health verdict, const struct finding *findings,
                         size_t all);

// For node_exporter's textfile collector: the file is replaced in one step, and anyone may read it.
typedef void exposition_writer(FILE *out, const void *subject);
bool exposition_write_file(const char *path, exposition_writer *write, const void *subject,
                           GError **error);
