#include "replay/candidates.h"

#include "allocators/allocator.h"

#include <string.h>

GPtrArray *candidates_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)backend_spec_free);
}

char *candidates_add_installed(GPtrArray *backends, bool with_cures)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (const struct wire_allocator_info *info = wire_allocators; info->name; info++) {
        struct backend_spec *plain = backend_spec_parse(info->name, NULL);
        if (!plain) {
            g_string_append_printf(missing, "%s%s (package %s)", missing->len ? ", " : "",
                                   info->name, info->package);
            continue;
        }
        g_ptr_array_add(backends, plain);
        for (const char *const *cure = allocator_by_id(info->id)->worth_replaying;
             with_cures && *cure; cure++) {
            g_autofree char *text = g_strconcat(info->name, ":", *cure, NULL);
            g_ptr_array_add(backends, backend_spec_parse(text, NULL));
        }
    }
    return missing->len ? g_strdup_printf("Not installed, so not tried: %s.", missing->str) : NULL;
}

bool candidates_is_setting(const char *entry)
{
    return allocator_steered_by(entry) != &unknown_allocator;
}

// A setting with a path in it could have the allocator write there. None of those bears on RSS.
static char **recorded_settings(const struct trace *trace, enum wire_allocator allocator)
{
    GPtrArray *settings = g_ptr_array_new();
    const char *all = trace->header.process.settings;
    const char *end = all + sizeof trace->header.process.settings;
    for (const char *entry = all; entry < end && *entry; entry += strlen(entry) + 1)
        if (candidates_is_setting(entry) && allocator_steered_by(entry)->id == allocator &&
            g_regex_match_simple("^\\w+=[^/]+$", entry, G_REGEX_RAW, 0))
            g_ptr_array_add(settings, g_strdup(entry));
    g_ptr_array_add(settings, NULL);
    return (char **)g_ptr_array_free(settings, FALSE);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static struct backend_spec *find_recorded_library(const struct wire_backend *recorded,
                                                  const GPtrArray *asked, GError **error)
{
    for (unsigned i = 0; i < asked->len; i++) {
        const struct backend_spec *spec = asked->pdata[i];
        if (spec->library[0] && is_same_file(spec->library, recorded->path))
            return backend_spec_parse(spec->name, error);
    }
    if (recorded->allocator != WIRE_OTHER_ALLOCATOR)
        return backend_spec_parse(wire_allocator_info(recorded->allocator)->name, error);
    if (g_regex_match_simple("^(/usr(/local)?)?/lib(64)?/([\\w-]+/)?lib[\\w+-]+\\.so[.\\d]*\\z",
                             recorded->path, G_REGEX_RAW, 0))
        return backend_spec_parse(recorded->path, error);
    trace_fail(error, TRACE_ERROR_REFUSED,
               "a library that only the trace names is not loaded: if you trust it, give it as "
               "--backend");
    return NULL;
}

struct backend_spec *candidates_recorded(const struct trace *trace, const GPtrArray *asked,
                                         GError **error)
{
    struct backend_spec *spec = find_recorded_library(&trace->header.backend, asked, error);
    if (!spec)
        return NULL;
    g_strfreev(spec->settings);
    spec->settings = recorded_settings(trace, trace->header.backend.allocator);
    g_autofree char *settings = g_strjoinv(",", spec->settings);
    g_free(spec->text);
    spec->text = g_strconcat(spec->name, *settings ? ":" : "", settings, NULL);
    return spec;
}

bool candidates_are_same(const struct backend_spec *a, const struct backend_spec *b)
{
    for (char **setting = a->settings; *setting; setting++)
        if (!g_strv_contains((const char *const *)b->settings, *setting))
            return false;
    return g_strv_length(a->settings) == g_strv_length(b->settings) &&
           is_same_file(a->library, b->library);
}
