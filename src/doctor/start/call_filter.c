#include "doctor/start/call_filter.h"

#include "doctor/start/unit_words.h"

// Each group's name is at the start of a line, and its members are indented below it.
static GStrv read_groups(GError **error)
{
    char *command[] = {"systemd-analyze", "--no-pager", "syscall-filter", NULL};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "SYSTEMD_COLORS", "0", TRUE);
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, command, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &listing, NULL, NULL, error))
        return NULL;
    return g_strsplit(listing, "\n", -1);
}

static void set_listed(struct call_filter *filter, GStrv groups, const char *name, bool listed)
{
    if (name[0] != '@') {
        g_autofree char *call = g_strndup(name, strcspn(name, ":")); // before an errno
        if (listed)
            g_hash_table_add(filter->calls, g_steal_pointer(&call));
        else
            g_hash_table_remove(filter->calls, call);
        return;
    }
    g_autofree char *group = g_strndup(name, strcspn(name, ":"));
    GStrv line = groups;
    while (*line && !g_str_equal(*line, group))
        line++;
    for (line += *line != NULL; *line && **line == ' '; line++) {
        const char *member = *line + strspn(*line, " ");
        if (*member != '#')
            set_listed(filter, groups, member, listed);
    }
}

// The first assignment decides which kind of list this is. One of the other kind takes calls off.
struct call_filter *call_filter_read(const struct unit *unit, GError **error)
{
    g_autoptr(GPtrArray) settings = unit_list(unit, "SystemCallFilter");
    g_auto(GStrv) groups = settings->len ? read_groups(error) : NULL;
    if (!groups)
        return NULL;
    struct call_filter *filter = g_new0(struct call_filter, 1);
    filter->calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < settings->len; i++) {
        const struct unit_setting *setting = settings->pdata[i];
        bool allows = setting->value[0] != '~';
        if (i == 0 && (filter->lists_allowed = allows))
            set_listed(filter, groups, "@default", true);
        g_auto(GStrv) words = unit_words(unit, setting->value + !allows);
        for (GStrv word = words; *word; word++)
            set_listed(filter, groups, *word, allows == filter->lists_allowed);
    }
    return filter;
}

void call_filter_free(struct call_filter *filter)
{
    if (!filter)
        return;
    g_hash_table_unref(filter->calls);
    g_free(filter);
}

bool call_filter_allows(const struct call_filter *filter, const char *call)
{
    return g_hash_table_contains(filter->calls, call) == filter->lists_allowed;
}
