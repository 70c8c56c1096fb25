#include "doctor/start/option_file.h"

#include "proc/text_file.h"

#include <stdbool.h>
#include <sys/stat.h>

enum { MOST_INCLUDE_DEPTH = 10 };

static void read_file(struct option_files *files, const char *path, int depth);

static void free_malloc_lib(gpointer data)
{
    struct malloc_lib *option = data;
    g_free(option->group);
    g_free(option->name);
    g_free(option->value);
    g_free(option->place);
    g_free(option);
}

static void keep_first(char **kept, char *text)
{
    if (*kept)
        g_free(text);
    else
        *kept = text;
}

static void cut_comment(char *line)
{
    char quote = '\0';
    for (; *line && (quote || *line != '#'); line++) {
        if (quote && line[0] == '\\' && line[1])
            line++;
        else if (*line == quote)
            quote = '\0';
        else if (!quote && (*line == '"' || *line == '\''))
            quote = *line;
    }
    *line = '\0';
}

static char *unquote(char *value)
{
    size_t length = strlen(g_strstrip(value));
    bool is_quoted =
        length > 1 && (value[0] == '"' || value[0] == '\'') && value[length - 1] == value[0];
    return is_quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
}

// Near misses are kept too, so that they can be reported.
static void add_option(struct option_files *files, const char *group, const char *text,
                       const char *place)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (!parts[0] || !g_regex_match_simple("^(--)?(loose[-_])?malloc[-_ ]?lib$",
                                           g_strstrip(parts[0]), G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return;
    struct malloc_lib *option = g_new(struct malloc_lib, 1);
    *option = (struct malloc_lib){g_strdup(group), g_strdup(parts[0]),
                                  parts[1] ? unquote(parts[1]) : NULL, g_strdup(place)};
    g_ptr_array_add(files->malloc_libs, option);
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void read_directory(struct option_files *files, const char *directory, int depth)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (g_str_has_suffix(entry, ".cnf"))
            g_ptr_array_add(paths, g_build_filename(directory, entry, NULL));
    g_ptr_array_sort(paths, compare_paths);
    for (guint i = 0; i < paths->len; i++)
        read_file(files, paths->pdata[i], depth);
}

static void follow_directive(struct option_files *files, char *directive, int depth)
{
    char *path = directive + strcspn(directive, " \t");
    if (!*path || depth >= MOST_INCLUDE_DEPTH)
        return;
    *path++ = '\0';
    if (g_str_equal(directive, "includedir"))
        read_directory(files, g_strchug(path), depth + 1);
    else if (g_str_equal(directive, "include"))
        read_file(files, g_strchug(path), depth + 1);
}

// Returns why the server would refuse the line, or NULL.
static const char *read_line(struct option_files *files, char *line, char **group,
                             const char *place, int depth)
{
    if (!*g_strstrip(line) || line[0] == '#' || line[0] == ';')
        return NULL;
    if (line[0] == '!') {
        follow_directive(files, g_strchug(line + 1), depth);
    } else if (line[0] == '[') {
        if (!strchr(line, ']'))
            return "a group's name lacks its ]";
        g_free(*group);
        *group = g_strchomp(g_ascii_strdown(line + 1, strchr(line, ']') - line - 1));
    } else if (!*group) {
        return g_str_has_prefix(line, TEXT_FILE_BOM) ? "the file starts with a byte order mark"
                                                     : "an option comes before the first [group]";
    } else {
        cut_comment(line);
        add_option(files, *group, line, place);
    }
    return NULL;
}

static char *reason_to_skip(const char *path, const struct stat *status, GStrv lines)
{
    if (S_ISREG(status->st_mode) && (status->st_mode & S_IWOTH))
        return g_strdup_printf("the server ignores %s, because anyone may write to it", path);
    if (lines[0] && !lines[1] && strchr(g_strchomp(lines[0]), '\r'))
        return g_strdup_printf("the server reads %s as one line, because its lines end in a "
                               "carriage return alone",
                               path);
    return NULL;
}

static void read_file(struct option_files *files, const char *path, int depth)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) lines = text_file_lines(path, &error);
    char *skipped = lines ? reason_to_skip(path, &status, lines) : g_strdup(error->message);
    if (!lines || skipped) {
        keep_first(&files->skipped, skipped);
        return;
    }
    g_autofree char *group = NULL;
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *place = g_strdup_printf("%s:%zu", path, i + 1);
        const char *fault = read_line(files, lines[i], &group, place, depth);
        if (fault)
            keep_first(&files->fault, g_strdup_printf("%s (%s)", fault, place));
    }
}

static const char *flag_value(char **command, const char *flag)
{
    for (; *command; command++)
        if (g_str_has_prefix(*command, flag))
            return *command + strlen(flag);
    return NULL;
}

static void read_file_in(struct option_files *files, const char *directory, const char *name)
{
    g_autofree char *path = directory ? g_build_filename(directory, name, NULL) : NULL;
    if (path)
        read_file(files, path, 0);
}

static void read_usual_files(struct option_files *files, char **command, char **environment)
{
    const char *home = g_environ_getenv(environment, "MARIADB_HOME");
    const char *extra = flag_value(command, "--defaults-extra-file=");
    read_file_in(files, "/etc", "my.cnf");
    read_file_in(files, "/etc/mysql", "my.cnf");
    read_file_in(files, home ? home : g_environ_getenv(environment, "MYSQL_HOME"), "my.cnf");
    if (extra)
        read_file(files, extra, 0);
    read_file_in(files, g_environ_getenv(environment, "HOME"), ".my.cnf");
}

struct option_files *option_files_read(char **command, char **environment)
{
    struct option_files *files = g_new0(struct option_files, 1);
    files->malloc_libs = g_ptr_array_new_with_free_func(free_malloc_lib);
    const char *only = flag_value(command, "--defaults-file=");
    if (only && !g_file_test(only, G_FILE_TEST_EXISTS))
        files->skipped = g_strdup_printf("%s was not found", only);
    else if (only)
        read_file(files, only, 0);
    else if (!flag_value(command, "--no-defaults"))
        read_usual_files(files, command, environment);
    for (; *command; command++)
        if (g_str_has_prefix(*command, "--"))
            add_option(files, NULL, *command + strlen("--"), "the command line");
    return files;
}

void option_files_free(struct option_files *files)
{
    if (!files)
        return;
    g_ptr_array_unref(files->malloc_libs);
    g_free(files->fault);
    g_free(files->skipped);
    g_free(files);
}
