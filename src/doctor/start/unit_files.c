#include "doctor/start/unit_files.h"

#define SUFFIX ".service"

// In order of precedence, from systemd.unit(5).
static const char SYSTEM_PATH[] =
    "/etc/systemd/system.control:/run/systemd/system.control:/run/systemd/transient:"
    "/run/systemd/generator.early:/etc/systemd/system:/etc/systemd/system.attached:"
    "/run/systemd/system:/run/systemd/system.attached:/run/systemd/generator:"
    "/usr/local/lib/systemd/system:/lib/systemd/system:/usr/lib/systemd/system:"
    "/run/systemd/generator.late";

static char *user_path(void)
{
    const char *runtime = g_get_user_runtime_dir();
    return g_strdup_printf("%s/systemd/transient:%s/systemd/user:/etc/systemd/user:%s/systemd/user:"
                           "/run/systemd/user:%s/systemd/user:/usr/local/lib/systemd/user:"
                           "/usr/lib/systemd/user",
                           runtime, g_get_user_config_dir(), runtime, g_get_user_data_dir());
}

static GStrv search_path(const char *given, bool of_user)
{
    g_autofree char *usual = of_user ? user_path() : g_strdup(SYSTEM_PATH);
    const char *chosen = g_getenv("SYSTEMD_UNIT_PATH");
    g_autoptr(GString) path = g_string_new(chosen);
    if (path->len == 0 || g_str_has_suffix(path->str, ":"))
        g_string_append(path, usual);
    if (strchr(given, '/')) {
        g_autofree char *directory = g_path_get_dirname(given);
        g_string_prepend(g_string_prepend_c(path, ':'), directory);
    }
    return g_strsplit(path->str, ":", -1);
}

// "a@b.service" gives "a@.service"; a name without an instance gives itself.
static char *template_of(const char *name)
{
    const char *at = strchr(name, '@');
    return at ? g_strdup_printf("%.*s@" SUFFIX, (int)(at - name), name) : g_strdup(name);
}

// Gives a template the instance that `model` has.
static char *instantiate(const char *name, const char *model)
{
    const char *instance = strchr(model, '@');
    if (!instance || !g_str_has_suffix(name, "@" SUFFIX))
        return g_strdup(name);
    return g_strdup_printf("%.*s%s", (int)strcspn(name, "@"), name, instance);
}

static char *find_file(GStrv directories, const char *name)
{
    for (; *directories; directories++) {
        g_autofree char *path = g_build_filename(*directories, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            return g_steal_pointer(&path);
    }
    return NULL;
}

// A link to a unit of another name is an alias. It leads to that name, and not to that file, which
// one of higher precedence may hide.
static char *follow_aliases(GStrv directories, const char *name, char **own_name)
{
    enum { MOST_LINKS = 8 };
    *own_name = g_strdup(name);
    for (int links = 0; links < MOST_LINKS; links++) {
        g_autofree char *template = template_of(*own_name);
        g_autofree char *path = find_file(directories, *own_name);
        if (!path)
            path = find_file(directories, template);
        g_autofree char *link = path ? g_file_read_link(path, NULL) : NULL;
        g_autofree char *target = link ? g_path_get_basename(link) : NULL;
        if (!target || !g_str_has_suffix(target, SUFFIX) || g_str_equal(target, *own_name) ||
            g_str_equal(target, template))
            return g_steal_pointer(&path);
        g_autofree char *known = find_file(directories, target);
        if (!known)
            return g_steal_pointer(&path);
        g_autofree char *alias = *own_name;
        *own_name = instantiate(target, alias);
    }
    return NULL;
}

static void add_aliases(GPtrArray *names, GStrv directories, const char *directory)
{
    const char *own_name = names->pdata[0];
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, entry, NULL);
        if (!g_str_has_suffix(entry, SUFFIX) || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_autofree char *alias = instantiate(entry, own_name);
        g_autofree char *target = NULL;
        g_free(follow_aliases(directories, alias, &target));
        if (g_str_equal(target, own_name))
            g_ptr_array_add(names, g_steal_pointer(&alias));
    }
}

// Of drop-ins with one file name, the first that is found hides the others.
static void add_drop_ins(GTree *drop_ins, const char *directory, const char *stem)
{
    g_autofree char *folder = g_strdup_printf("%s/%s.d", directory, stem);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (entry[0] != '.' && g_str_has_suffix(entry, ".conf") && !g_tree_lookup(drop_ins, entry))
            g_tree_insert(drop_ins, g_strdup(entry), g_build_filename(folder, entry, NULL));
}

// For "a-b@c.service": its own, then those of "a-b@.service" and "a-.service".
static void add_drop_ins_of_name(GTree *drop_ins, const char *directory, const char *name)
{
    g_autofree char *template = template_of(name);
    add_drop_ins(drop_ins, directory, name);
    add_drop_ins(drop_ins, directory, template);
    for (int end = (int)MIN(strcspn(name, "@"), strlen(name) - strlen(SUFFIX)); end > 1; end--) {
        if (name[end - 1] != '-')
            continue;
        g_autofree char *family = g_strdup_printf("%.*s" SUFFIX, end, name);
        add_drop_ins(drop_ins, directory, family);
    }
}

static int compare_names(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return strcmp(a, b);
}

static gboolean append_path(G_GNUC_UNUSED gpointer name, gpointer path, gpointer paths)
{
    g_ptr_array_add(paths, g_strdup(path));
    return FALSE;
}

static void append_drop_ins(GPtrArray *paths, GStrv directories, const char *own_name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(own_name));
    for (GStrv directory = directories; *directory; directory++)
        add_aliases(names, directories, *directory);

    g_autoptr(GTree) drop_ins = g_tree_new_full(compare_names, NULL, g_free, g_free);
    for (guint i = 0; i < names->len; i++)
        for (GStrv directory = directories; *directory; directory++)
            add_drop_ins_of_name(drop_ins, *directory, names->pdata[i]);
    for (GStrv directory = directories; *directory; directory++)
        add_drop_ins(drop_ins, *directory, "service");
    g_tree_foreach(drop_ins, append_path, paths);
}

static const char *objection_to(const char *path, const char *name)
{
    g_autofree char *link = path ? g_file_read_link(path, NULL) : NULL;
    if (!path)
        return "has no unit file";
    if (g_strcmp0(link, "/dev/null") == 0)
        return "is masked, so it cannot start";
    if (g_str_has_suffix(name, "@" SUFFIX))
        return "is a template: name one of its instances, as in NAME@INSTANCE" SUFFIX;
    return NULL;
}

GPtrArray *unit_files_find(const char *name, bool of_user, char **own_name, GError **error)
{
    g_auto(GStrv) directories = search_path(name, of_user);
    g_autofree char *file = g_path_get_basename(name);
    g_autofree char *path = follow_aliases(directories, file, own_name);
    bool is_missing = strchr(name, '/') && !g_file_test(name, G_FILE_TEST_EXISTS);
    const char *objection = objection_to(is_missing ? NULL : path, *own_name);
    if (objection) {
        g_set_error(error, G_FILE_ERROR, path ? G_FILE_ERROR_INVAL : G_FILE_ERROR_NOENT, "%s %s",
                    name, objection);
        g_clear_pointer(own_name, g_free);
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_steal_pointer(&path));
    append_drop_ins(paths, directories, *own_name);
    return paths;
}
