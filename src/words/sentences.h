// A list of sentences: a GPtrArray that frees its strings.
#pragma once

#include <glib.h>

void sentences_add(GPtrArray *sentences, const char *format, ...) G_GNUC_PRINTF(2, 3);
