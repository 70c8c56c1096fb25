// One self-contained page: markup, style, script and data in a single file. The script draws the
// data as text nodes only, and the page's policy lets nothing else run or load.
#pragma once

#include "output/json/fields.h"

#include <glib.h>

struct page {
    const char *title;
    const char *summary; // plain text, for a viewer that runs no scripts
    const char *script;
    json_object *data; // what --json prints; freed by page_write
};

void page_write(FILE *out, struct page page);
