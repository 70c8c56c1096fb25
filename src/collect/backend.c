#include "collect/backend.h"

#include "words/arguments.h"

#include <limits.h>
#include <string.h>

struct backend_spec *backend_spec_parse(const char *text, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("[:,\\s]\\s*(?=[A-Z_][A-Z0-9_]*=)", text, G_REGEX_RAW, 0);
    const char *name = parts[0] ? g_strstrip(parts[0]) : "";
    char library[PATH_MAX];
    if (strchr(name, ':')) {
        trace_fail(error, TRACE_ERROR_REFUSED,
                   "cannot read the backend '%s': settings are variables, as in "
                   "glibc:MALLOC_ARENA_MAX=2",
                   text);
        return NULL;
    }
    if (!wire_locate_backend(name, g_getenv("LD_LIBRARY_PATH"), library, sizeof library)) {
        trace_fail(error, TRACE_ERROR_NOT_FOUND, "%s", library);
        return NULL;
    }
    struct backend_spec *spec = g_new(struct backend_spec, 1);
    *spec = (struct backend_spec){
        .text = arguments_mask_text(text),
        .name = g_strdup(name),
        .allocator = wire_allocator_by_name(name),
        .library = g_strdup(library),
        .settings = g_strdupv(parts + 1),
    };
    return spec;
}

void backend_spec_free(struct backend_spec *spec)
{
    if (!spec)
        return;
    g_free(spec->text);
    g_free(spec->name);
    g_free(spec->library);
    g_strfreev(spec->settings);
    g_free(spec);
}
