// Reads a configuration file, which a person typed, into lines.
#pragma once

#include <glib.h>

#define TEXT_FILE_BOM "\xef\xbb\xbf"

// The lines keep their blanks and a UTF-8 byte order mark, since programs differ in what they make
// of those. Fails on a file that is not text in an encoding compatible with ASCII.
GStrv text_file_lines(const char *path, GError **error);
