#include "proc/loader.h"

#include "proc/text_file.h"

static GStrv split_libraries(const char *list, const char *separators)
{
    g_auto(GStrv) parts = g_strsplit_set(list ? list : "", separators, -1);
    GPtrArray *libraries = g_ptr_array_new();
    for (GStrv part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(libraries, g_strdup(*part));
    g_ptr_array_add(libraries, NULL);
    return (GStrv)g_ptr_array_free(libraries, FALSE);
}

GStrv loader_preloads(char **environment)
{
    return split_libraries(g_environ_getenv(environment, "LD_PRELOAD"), " :");
}

GStrv loader_system_preloads(const char *root)
{
    g_autofree char *path = g_strconcat(root, "/etc/ld.so.preload", NULL);
    g_auto(GStrv) lines = text_file_lines(path, NULL);
    for (GStrv line = lines; line && *line; line++)
        (*line)[strcspn(*line, "#")] = '\0';
    g_autofree char *list = lines ? g_strjoinv(" ", lines) : NULL;
    return split_libraries(list, " :\t");
}

bool loader_is_shim(const char *library)
{
    const char *slash = strrchr(library, '/');
    return g_str_has_prefix(slash ? slash + 1 : library, "libmalltrace.so");
}

// ldconfig lists "\tNAME (KIND) => PATH".
char *loader_cached(const char *prefix)
{
    char *command[] = {"/sbin/ldconfig", "-p", NULL};
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL,
                      NULL, NULL))
        return NULL;
    g_autofree char *start = g_strconcat("\n\t", prefix, NULL);
    const char *line = strstr(listing, start);
    const char *arrow = line ? strstr(line, "=> ") : NULL;
    return arrow ? g_strndup(arrow + strlen("=> "), strcspn(arrow + strlen("=> "), "\n")) : NULL;
}

static bool exists(const char *root, const char *path)
{
    g_autofree char *seen_from_here = g_strconcat(path[0] == '/' ? root : "", path, NULL);
    return g_file_test(seen_from_here, G_FILE_TEST_EXISTS);
}

static char *search(const char *directories, const char *library, const char *root)
{
    g_auto(GStrv) parts = g_strsplit(directories ? directories : "", ":", -1);
    for (GStrv directory = parts; *directory; directory++) {
        g_autofree char *path = g_build_filename(*directory, library, NULL);
        if (exists(root, path))
            return g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

char *loader_find(const char *library, char **environment, const char *root)
{
    static const char always_searched[] = "/usr/lib/" LOADER_MULTIARCH ":/lib/" LOADER_MULTIARCH
                                          ":/usr/lib64:/lib64:/usr/lib:/lib:/usr/local/lib:/usr/"
                                          "local/lib64:/usr/local/lib/" LOADER_MULTIARCH;
    if (strchr(library, '/'))
        return exists(root, library) ? g_canonicalize_filename(library, NULL) : NULL;
    char *path = search(g_environ_getenv(environment, "LD_LIBRARY_PATH"), library, root);
    g_autofree char *whole_name = g_strconcat(library, " (", NULL);
    if (!path && !*root) // the cache is this root's
        path = loader_cached(whole_name);
    return path ? path : search(always_searched, library, root);
}
