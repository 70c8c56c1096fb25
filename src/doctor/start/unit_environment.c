#include "doctor/start/unit_environment.h"

#include "doctor/start/unit_words.h"
#include "proc/text_file.h"

#include <glob.h>

struct file_variable {
    char *name, *file;
};

static bool is_name(const char *name)
{
    return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name, G_REGEX_RAW, 0);
}

static bool assign(struct unit_environment *environment, const char *name, const char *value)
{
    if (!name || !value || !is_name(name))
        return false;
    environment->variables = g_environ_setenv(environment->variables, name, value, TRUE);
    return true;
}

static void read_setting(struct unit *unit, const struct unit_setting *setting,
                         struct unit_environment *environment)
{
    g_auto(GStrv) words = unit_words(unit, setting->value);
    if (!words[0])
        unit_ignore(unit, "a quote is not closed", setting->value, setting->place);
    for (GStrv word = words; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, "=", 2);
        if (!parts[0] || !assign(environment, parts[0], parts[1]))
            unit_ignore(unit, "it is not NAME=value; a value with blanks needs quotes", *word,
                        setting->place);
    }
}

static char *unquote(char *value)
{
    char *unquoted = strchr("\"'", *g_strstrip(value)) ? g_shell_unquote(value, NULL) : NULL;
    return unquoted ? unquoted : g_strdup(value);
}

static void read_assignment(struct unit *unit, const char *path, size_t number, char *line,
                            struct unit_environment *environment)
{
    g_auto(GStrv) parts = g_strsplit(line, "=", 2);
    if (!parts[0] || !parts[1])
        return;
    g_autofree char *value = unquote(parts[1]);
    g_autofree char *place = g_strdup_printf("%s:%zu", path, number);
    if (!assign(environment, g_strstrip(parts[0]), value)) {
        unit_ignore(unit, "an environment file takes NAME=value alone, with no export", line,
                    place);
    } else {
        struct file_variable variable = {g_strdup(parts[0]), g_strdup(path)};
        g_array_append_val(environment->from_files, variable);
    }
}

static void read_file(struct unit *unit, const char *path, struct unit_environment *environment)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) lines = text_file_lines(path, &error);
    if (!lines && !environment->unread)
        environment->unread = g_strdup(error->message);
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; lines && lines[i]; i++) {
        if (line->len == 0 && strchr("#;", *g_strchug(lines[i])))
            continue;
        if (g_str_has_suffix(g_string_append(line, lines[i])->str, "\\")) {
            g_string_truncate(line, line->len - 1);
            continue;
        }
        read_assignment(unit, path, i + 1, line->str, environment);
        g_string_truncate(line, 0);
    }
}

static void read_files(struct unit *unit, const struct unit_setting *setting,
                       struct unit_environment *environment)
{
    bool is_optional = setting->value[0] == '-';
    g_autofree char *pattern = unit_expand(unit, setting->value + is_optional);
    glob_t found;
    if (glob(pattern, is_optional ? 0 : GLOB_NOCHECK, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            read_file(unit, found.gl_pathv[i], environment);
    globfree(&found);
}

static void unset(struct unit *unit, const struct unit_setting *setting,
                  struct unit_environment *environment)
{
    g_auto(GStrv) words = unit_words(unit, setting->value);
    for (GStrv word = words; *word; word++) {
        if (is_name(*word))
            environment->variables = g_environ_unsetenv(environment->variables, *word);
        if (g_str_equal(*word, "LD_PRELOAD"))
            environment->preload_unset_by = setting;
    }
}

static void clear_file_variable(void *element)
{
    struct file_variable *variable = element;
    g_free(variable->name);
    g_free(variable->file);
}

const char *unit_environment_file(const struct unit_environment *environment, GStrv variables)
{
    for (guint i = environment->from_files ? environment->from_files->len : 0; i-- > 0;) {
        const struct file_variable *variable =
            &g_array_index(environment->from_files, struct file_variable, i);
        if (g_environ_getenv(variables, variable->name))
            return variable->file;
    }
    return NULL;
}

void unit_environment_read(struct unit *unit, struct unit_environment *environment)
{
    static const struct {
        const char *key;
        void (*apply)(struct unit *, const struct unit_setting *, struct unit_environment *);
    } steps[] = {{"Environment", read_setting},
                 {"EnvironmentFile", read_files},
                 {"UnsetEnvironment", unset}};

    *environment = (struct unit_environment){
        .variables = g_new0(char *, 1),
        .from_files = g_array_new(FALSE, FALSE, sizeof(struct file_variable))};
    g_array_set_clear_func(environment->from_files, clear_file_variable);
    assign(environment, "PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++) {
        g_autoptr(GPtrArray) settings = unit_list(unit, steps[step].key);
        for (guint i = 0; i < settings->len; i++)
            steps[step].apply(unit, settings->pdata[i], environment);
    }
}

void unit_environment_clear(struct unit_environment *environment)
{
    g_strfreev(environment->variables);
    g_clear_pointer(&environment->from_files, g_array_unref);
    g_free(environment->unread);
}
