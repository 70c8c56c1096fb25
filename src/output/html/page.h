// One self-contained page: markup, style, script and data in a single file. The script draws the
// data as text nodes only, and the page's policy lets nothing else run or load.
#pragma once

#include "output/json/fields.h"

#include <glib.h>

struct page {
    const char *title;
    const char *summary; // plain text, for a viewer that runs no scripts
    const char *script;
    json_object *data; // freed by page_write
};

void page_write(FILE *out, struct page page);

// These add to a page's data, as json_fields.h does. Text has its invisible characters spelt out,
// and a figure is [value, error] or null.
void page_put_text(json_object *parent, const char *name, const char *text);
void page_put_texts(json_object *parent, const char *name, const GPtrArray *texts);
void page_put_figure(json_object *parent, const char *name, struct figure figure);
