// Building JSON with json-c, the same way in every verb: sizes are whole bytes, what was not
// observed is null, and text is valid UTF-8 whatever the trace held.
//
// Each function adds to `parent`: under `name` if that is an object, or at the end if it is an
// array and `name` is NULL.
#pragma once

#include "words/figure.h"

#include <json.h>
#include <stdio.h>

// These two return the new, empty container.
json_object *json_put_object(json_object *parent, const char *name);
json_object *json_put_array(json_object *parent, const char *name);

void json_put_null(json_object *parent, const char *name);
void json_put_bool(json_object *parent, const char *name, bool value);
void json_put_count(json_object *parent, const char *name, uint64_t value);
void json_put_count_if(json_object *parent, const char *name, bool observed, uint64_t value);
void json_put_whole(json_object *parent, const char *name, double value);    // rounded; NAN is null
void json_put_real(json_object *parent, const char *name, double value);     // NAN is null
void json_put_text(json_object *parent, const char *name, const char *text); // NULL is null

// Adds `name`, rounded, and `name`_error, which is 0 if the figure is exact.
void json_put_figure(json_object *parent, const char *name, struct figure figure);

// Each writes `root` and a newline, with every control character as \uXXXX, and frees it.
void json_write(FILE *out, json_object *root);      // indented
void json_write_line(FILE *out, json_object *root); // on one line
