#include "proc/text_file.h"

#include <sys/stat.h>

enum { MOST_BYTES = 4 << 20 };

static GStrv refuse(const char *path, const char *reason, GError **error)
{
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s %s", path, reason);
    return NULL;
}

GStrv text_file_lines(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISCHR(status.st_mode)) // a link to /dev/null is how a file is switched off
            return g_new0(char *, 1);
        if (!S_ISREG(status.st_mode) || status.st_size > MOST_BYTES)
            return refuse(path, "is not a configuration file", error);
    }
    g_autofree char *text = NULL;
    gsize bytes = 0;
    if (!g_file_get_contents(path, &text, &bytes, error))
        return NULL;
    if (strlen(text) != bytes)
        return refuse(path, "has NUL bytes, as UTF-16 does: save it as UTF-8", error);
    return g_strsplit(text, "\n", -1);
}
