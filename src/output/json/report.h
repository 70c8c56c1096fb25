// The report for scripts. docs/report.md lists the fields.
#pragma once

#include "output/json/fields.h"
#include "report/report.h"

enum { JSON_REPORT_SCHEMA = 1 };

// The caller frees the result, as json_write() does.
json_object *json_report(const struct report *report);

// Parts that other documents share.
void json_process(json_object *parent, const struct analysis *analysis);      // and the backend
json_object *json_finding(json_object *array, const struct finding *finding); // returns it
void json_sentences(json_object *root, const char *name, const GPtrArray *sentences);
void json_doubts(json_object *root, const GArray *doubts);
