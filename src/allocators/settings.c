#include "allocators/settings.h"

#include <string.h>

static GStrv split_options(const char *value, const struct option_list *list)
{
    return g_strsplit(value ? value : "", list->separator, 0);
}

char *settings_option(GStrv settings, const struct option_list *list, const char *option)
{
    g_auto(GStrv) options = split_options(g_environ_getenv(settings, list->variable), list);
    const char *value = NULL;
    size_t length = strlen(option);
    for (char **entry = options; *entry; entry++)
        if (strncmp(*entry, option, length) == 0 && (*entry)[length] == list->assignment)
            value = *entry + length + 1; // the last one counts
    return g_strdup(value);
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

static char *change_list(GStrv settings, const struct option_list *list, const char *value)
{
    g_auto(GStrv) wanted = split_options(value, list);
    g_auto(GStrv) had = split_options(g_environ_getenv(settings, list->variable), list);
    bool in_force = true;
    for (char **option = wanted; *option; option++)
        in_force = in_force && g_strv_contains((const char *const *)had, *option);
    if (in_force)
        return NULL;
    GString *change = g_string_new(list->variable);
    g_string_append_c(change, '=');
    for (char **option = had; *option; option++)
        if (**option && !names_option(wanted, *option, list->assignment))
            g_string_append_printf(change, "%s%s", *option, list->separator);
    return g_string_free(g_string_append(change, value), false);
}

char *settings_change(GStrv settings, const char *setting)
{
    const struct allocator *allocator = allocator_steered_by(setting);
    const struct option_list *list = &allocator->options;
    g_auto(GStrv) halves = g_strsplit(setting, "=", 2);
    const char *name = halves[0], *value = halves[1];
    if (g_strcmp0(name, list->variable) == 0)
        return change_list(settings, list, value);
    // Where an option overrides the variable, it is the option that must change.
    g_autofree char *option =
        allocator->option_for_variable ? allocator->option_for_variable(name) : NULL;
    g_autofree char *had = option ? settings_option(settings, list, option) : NULL;
    g_autofree char *wanted =
        had ? g_strdup_printf("%s%c%s", option, list->assignment, value) : NULL;
    if (wanted)
        return change_list(settings, list, wanted);
    return mean_the_same(g_environ_getenv(settings, name), value) ? NULL : g_strdup(setting);
}
