// Checks of malloc-lib, an option that only the mysqld_safe script knows.
#include "doctor/checks.h"

#include "proc/loader.h"

#include <unistd.h>

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool reaches_server(const struct start *start, const struct malloc_lib *option)
{
    return option->group ? matches("^((mysqld|mariadbd?)(-[0-9.]+)?|server|client-server|galera)$",
                                   option->group)
                         : !start->uses_safe_script;
}

static bool reaches_script(const struct start *start, const struct malloc_lib *option)
{
    const char *groups = start->safe_directories
                             ? "^(mysqld_safe|safe_mysqld)$"
                             : "^(mysqld_safe|safe_mysqld|mariadb_safe|mariadbd-safe)$";
    return start->uses_safe_script && (!option->group || matches(groups, option->group));
}

static bool is_taken(const struct start *start, const struct malloc_lib *option)
{
    return reaches_script(start, option) && option->value &&
           matches("^malloc[-_]lib$", option->name);
}

static char *library_by_name(const struct start *start, const char *value)
{
    g_autofree char *prefix = g_strconcat("lib", value, NULL);
    return !start->safe_directories && matches("^(tcmalloc|jemalloc)", value)
               ? loader_cached(prefix)
               : NULL;
}

static char *script_objection(const struct start *start, const char *value)
{
    g_autofree char *named = library_by_name(start, value);
    g_autofree char *directory = g_path_get_dirname(value);
    if (!*value || named)
        return NULL;
    if (value[0] != '/')
        return g_strdup("it is neither an absolute path nor an installed allocator's name");
    if (strpbrk(value, " \t") || access(value, R_OK) != 0)
        return g_strdup("there is no such file to read");
    if (!start->safe_directories ||
        g_strv_contains((const char *const *)start->safe_directories, directory))
        return NULL;
    g_autofree char *directories = g_strjoinv(", ", start->safe_directories);
    return g_strdup_printf("it is not directly in one of %s", directories);
}

static bool is_refused(const struct start *start, const struct malloc_lib *option,
                       struct remark *remark)
{
    if (reaches_server(start, option) && !g_str_has_prefix(option->name, "loose"))
        return remark_say(remark, "%s does not know %s (%s), and will not start.", start->name,
                          option->name, option->place) &&
               remark_cure(remark, start->uses_safe_script ? "Move it under [mysqld_safe]."
                                                           : "Remove it, and use LD_PRELOAD.");
    g_autofree char *objection =
        is_taken(start, option) ? script_objection(start, option->value) : NULL;
    return objection &&
           remark_say(remark, "mysqld_safe refuses %s=%s (%s), and will not start: %s.",
                      option->name, option->value, option->place, objection);
}

static bool is_ignored(const struct start *start, const struct malloc_lib *option,
                       struct remark *remark)
{
    if (is_taken(start, option) ||
        (reaches_server(start, option) && !g_str_has_prefix(option->name, "loose")))
        return false;
    if (start->uses_safe_script)
        return remark_say(remark, "%s (%s) is ignored.", option->name, option->place) &&
               remark_cure(remark, "Write it as malloc-lib=PATH, under [mysqld_safe].");
    return remark_say(
               remark,
               "%s=%s (%s) is ignored: only mysqld_safe reads it, and that does not start %s here.",
               option->name, option->value ? option->value : "", option->place, start->name) &&
           remark_cure(remark,
                       "Use LD_PRELOAD for the shim, and MALLTRACE_BACKEND for an allocator.");
}

static bool is_debug_build(const struct start *start, const struct malloc_lib *option,
                           struct remark *remark)
{
    g_autofree char *library =
        is_taken(start, option) ? library_by_name(start, option->value) : NULL;
    return library && strstr(library, "_debug") && !strstr(option->value, "_debug") &&
           remark_say(remark, "%s=%s (%s) picks %s, a debugging build that pads every block.",
                      option->name, option->value, option->place, library) &&
           remark_cure(remark, "Give the path of libtcmalloc_minimal.so.4.");
}

static bool any_option(const struct diagnosis *diagnosis, struct remark *remark,
                       bool (*test)(const struct start *, const struct malloc_lib *,
                                    struct remark *))
{
    const struct option_files *files = diagnosis->start->options;
    for (guint i = 0; files && i < files->malloc_libs->len; i++)
        if (test(diagnosis->start, files->malloc_libs->pdata[i], remark))
            return true;
    return false;
}

bool check_malloc_lib_refused(const struct diagnosis *diagnosis, struct remark *remark)
{
    return any_option(diagnosis, remark, is_refused);
}

bool check_malloc_lib_ignored(const struct diagnosis *diagnosis, struct remark *remark)
{
    return any_option(diagnosis, remark, is_ignored);
}

bool check_malloc_lib_debug(const struct diagnosis *diagnosis, struct remark *remark)
{
    return any_option(diagnosis, remark, is_debug_build);
}

bool check_option_file_refused(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct option_files *files = diagnosis->start->options;
    return files && files->fault &&
           remark_say(remark, "%s will not start: %s.", diagnosis->start->name, files->fault);
}

bool check_option_file_skipped(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct option_files *files = diagnosis->start->options;
    return files && files->skipped &&
           remark_say(remark, "An option file was passed over: %s.", files->skipped);
}
