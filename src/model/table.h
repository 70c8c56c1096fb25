// An array and its length.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MODEL_TABLE(type) \
    struct {              \
        type *items;      \
        size_t count;     \
    }

// Gives a table `length` items, all zeros.
#define MODEL_TABLE_FILL(table, length) \
    ((table).count = (length), (table).items = g_malloc0_n((table).count, sizeof *(table).items))
