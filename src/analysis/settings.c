#include "analysis/settings.h"

#include <math.h>

const char *settings_value(const struct model *model, const char *name)
{
    return g_environ_getenv(model->process.settings, name);
}

const struct option_syntax *settings_syntax(const char *name)
{
    static const struct option_syntax jemalloc = {",", ':'}, glibc = {":", '='};
    if (g_str_equal(name, "MALLOC_CONF"))
        return &jemalloc;
    return g_str_equal(name, "GLIBC_TUNABLES") ? &glibc : NULL;
}

char *settings_option(const struct model *model, const char *name, const char *option)
{
    const struct option_syntax *syntax = settings_syntax(name);
    const char *list = settings_value(model, name), *value = NULL;
    if (!syntax || !list)
        return NULL;
    g_auto(GStrv) options = g_strsplit(list, syntax->separator, 0);
    size_t length = strlen(option);
    for (char **entry = options; *entry; entry++)
        if (strncmp(*entry, option, length) == 0 && (*entry)[length] == syntax->assignment)
            value = *entry + length + 1; // the last one counts
    return g_strdup(value);
}

double settings_glibc(const struct model *model, const char *parameter)
{
    g_autofree char *tunable = g_strconcat("glibc.malloc.", parameter, NULL);
    g_autofree char *option = settings_option(model, "GLIBC_TUNABLES", tunable);
    // The older variables end in an underscore, except for the two about arenas.
    g_autofree char *upper = g_ascii_strup(parameter, -1);
    g_autofree char *variable =
        g_strconcat("MALLOC_", upper, g_str_has_prefix(parameter, "arena_") ? "" : "_", NULL);
    const char *value = option ? option : settings_value(model, variable);
    return value ? (double)g_ascii_strtoull(value, NULL, 0) : NAN;
}

static bool means_yes(const char *value)
{
    return g_str_equal(value, "1") || (value[0] && strchr("tTyY", value[0]));
}

static bool mean_the_same(const char *had, const char *wanted)
{
    return had && (g_str_equal(had, wanted) || (means_yes(had) && means_yes(wanted)));
}

static bool names_option(char *const *options, const char *entry, char assignment)
{
    const char *end = strchr(entry, assignment);
    for (; end && *options; options++)
        if (strncmp(*options, entry, (size_t)(end - entry) + 1) == 0)
            return true;
    return false;
}

static char *change_list(const struct model *model, const char *name, const char *value)
{
    const struct option_syntax *syntax = settings_syntax(name);
    const char *list = settings_value(model, name);
    g_auto(GStrv) wanted = g_strsplit(value, syntax->separator, 0);
    g_auto(GStrv) had = g_strsplit(list ? list : "", syntax->separator, 0);
    bool in_force = true;
    for (char **option = wanted; *option; option++)
        in_force = in_force && g_strv_contains((const char *const *)had, *option);
    if (in_force)
        return NULL;
    GString *change = g_string_new(name);
    g_string_append_c(change, '=');
    for (char **option = had; *option; option++)
        if (**option && !names_option(wanted, *option, syntax->assignment))
            g_string_append_printf(change, "%s%s", *option, syntax->separator);
    return g_string_free(g_string_append(change, value), false);
}

// A tunable overrides the variable of the same meaning, so where it is set it must change.
static char *overriding_tunable(const struct model *model, const char *name)
{
    if (!g_str_has_prefix(name, "MALLOC_"))
        return NULL;
    const char *rest = name + strlen("MALLOC_");
    g_autofree char *lower =
        g_ascii_strdown(rest, (gssize)strlen(rest) - g_str_has_suffix(rest, "_"));
    g_autofree char *tunable = g_strconcat("glibc.malloc.", lower, NULL);
    g_autofree char *option = settings_option(model, "GLIBC_TUNABLES", tunable);
    return option ? g_steal_pointer(&tunable) : NULL;
}

char *settings_change(const struct model *model, const char *setting)
{
    g_auto(GStrv) halves = g_strsplit(setting, "=", 2);
    const char *name = halves[0], *value = halves[1];
    if (settings_syntax(name))
        return change_list(model, name, value);
    g_autofree char *tunable = overriding_tunable(model, name);
    g_autofree char *option = tunable ? g_strconcat(tunable, "=", value, NULL) : NULL;
    if (option)
        return change_list(model, "GLIBC_TUNABLES", option);
    return mean_the_same(settings_value(model, name), value) ? NULL : g_strdup(setting);
}
