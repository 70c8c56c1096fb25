#include "doctor/start/unit.h"

#include "doctor/start/unit_files.h"
#include "proc/text_file.h"

// Older spellings that systemd still reads.
static const char *const RENAMED[][2] = {
    {"ReadWriteDirectories", "ReadWritePaths"},
    {"ReadOnlyDirectories", "ReadOnlyPaths"},
    {"InaccessibleDirectories", "InaccessiblePaths"},
};

struct parser {
    struct unit *unit;
    char *section; // NULL before the first
    char *place;
};

static void free_setting(gpointer data)
{
    struct unit_setting *setting = data;
    g_free(setting->key);
    g_free(setting->value);
    g_free(setting->place);
    g_free(setting);
}

static void add(GPtrArray *settings, const char *key, const char *value, const char *place)
{
    struct unit_setting *setting = g_new(struct unit_setting, 1);
    *setting = (struct unit_setting){g_strdup(key), g_strdup(value), g_strdup(place)};
    g_ptr_array_add(settings, setting);
}

void unit_ignore(struct unit *unit, const char *reason, const char *text, const char *place)
{
    add(unit->ignored, reason, text, place);
}

static const char *current_spelling(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RENAMED); i++)
        if (g_str_equal(key, RENAMED[i][0]))
            return RENAMED[i][1];
    return key;
}

static void parse_line(struct parser *parser, char *line)
{
    size_t length = strlen(g_strstrip(line));
    char *equals = strchr(line, '=');
    if (length == 0)
        return;
    if (line[0] == '[') {
        g_free(parser->section);
        parser->section = g_strdup(line);
    } else if (g_strcmp0(parser->section, "[Service]") != 0) {
        unit_ignore(parser->unit, "it is not under [Service]", line, parser->place);
    } else if (!equals) {
        unit_ignore(parser->unit, "it has no =", line, parser->place);
    } else if (g_regex_match_simple("^([a-z]|LD_PRELOAD|MALLTRACE_)", line, G_REGEX_RAW, 0)) {
        unit_ignore(parser->unit, "it is no setting; variables go in Environment=", line,
                    parser->place);
    } else {
        *equals = '\0';
        add(parser->unit->settings, current_spelling(g_strchomp(line)), g_strchug(equals + 1),
            parser->place);
    }
}

static bool is_continued(const GString *line)
{
    size_t backslashes = 0;
    while (backslashes < line->len && line->str[line->len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2 == 1;
}

// systemd takes a carriage return, alone or before a line feed, for the end of a line.
static GStrv split_at_returns(GStrv lines)
{
    g_autofree char *text = g_strjoinv("\n", lines);
    const char *start = text + (g_str_has_prefix(text, TEXT_FILE_BOM) ? strlen(TEXT_FILE_BOM) : 0);
    return g_regex_split_simple("\r\n|\r|\n", start, G_REGEX_RAW, 0);
}

static bool parse_file(struct unit *unit, const char *path, GError **error)
{
    g_auto(GStrv) raw_lines = text_file_lines(path, error);
    if (!raw_lines)
        return false;
    g_auto(GStrv) lines = split_at_returns(raw_lines);
    g_autoptr(GString) line = g_string_new(NULL);
    struct parser parser = {.unit = unit};
    for (size_t i = 0; lines[i]; i++) {
        char first = lines[i][strspn(lines[i], " \t")];
        if (first == '#' || first == ';')
            continue;
        if (line->len == 0) {
            g_free(parser.place);
            parser.place = g_strdup_printf("%s:%zu", path, i + 1);
        }
        if (is_continued(g_string_append(line, lines[i]))) {
            line->str[line->len - 1] = ' ';
            continue;
        }
        parse_line(&parser, line->str);
        g_string_truncate(line, 0);
    }
    parse_line(&parser, line->str);
    g_free(parser.section);
    g_free(parser.place);
    return true;
}

struct unit *unit_load(const char *name, bool of_user, GError **error)
{
    char *own_name = NULL;
    g_autoptr(GPtrArray) paths = unit_files_find(name, of_user, &own_name, error);
    if (!paths)
        return NULL;
    struct unit *unit = g_new0(struct unit, 1);
    unit->name = own_name;
    unit->of_user = of_user;
    unit->settings = g_ptr_array_new_with_free_func(free_setting);
    unit->ignored = g_ptr_array_new_with_free_func(free_setting);
    for (guint i = 0; i < paths->len; i++) {
        if (!parse_file(unit, paths->pdata[i], error)) {
            unit_free(unit);
            return NULL;
        }
    }
    return unit;
}

void unit_free(struct unit *unit)
{
    if (!unit)
        return;
    g_free(unit->name);
    g_ptr_array_unref(unit->settings);
    g_ptr_array_unref(unit->ignored);
    g_free(unit);
}

GPtrArray *unit_list(const struct unit *unit, const char *key)
{
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; unit && i < unit->settings->len; i++) {
        struct unit_setting *setting = unit->settings->pdata[i];
        if (!g_str_equal(setting->key, key))
            continue;
        if (*setting->value)
            g_ptr_array_add(list, setting);
        else
            g_ptr_array_set_size(list, 0);
    }
    return list;
}

const struct unit_setting *unit_last(const struct unit *unit, const char *key)
{
    g_autoptr(GPtrArray) list = unit_list(unit, key);
    return list->len ? list->pdata[list->len - 1] : NULL;
}

static bool is_one_of(const char *value, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    return g_strv_contains(words, lower);
}

// An assignment that systemd cannot parse, such as one with a comment after it, changes nothing.
const struct unit_setting *unit_enabled(const struct unit *unit, const char *key)
{
    static const char *const no[] = {"0", "no", "n", "false", "f", "off", NULL};
    static const char *const yes[] = {"1",       "yes",          "y",      "true",      "t",
                                      "on",      "full",         "strict", "read-only", "tmpfs",
                                      "restart", "disconnected", NULL};
    g_autoptr(GPtrArray) list = unit_list(unit, key);
    for (guint i = list->len; i-- > 0;) {
        const struct unit_setting *setting = list->pdata[i];
        if (is_one_of(setting->value, no))
            return NULL;
        if (is_one_of(setting->value, yes))
            return setting;
    }
    return NULL;
}
