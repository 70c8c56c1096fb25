#include "doctor/start/unit_words.h"

static char *instance_of(const char *name)
{
    const char *at = strchr(name, '@');
    return at ? g_strndup(at + 1, (gsize)(strrchr(name, '.') - at - 1)) : g_strdup("");
}

// Appends the character that an escape stands for, and returns the escape's last character.
static const char *unescape(GString *word, const char *escape)
{
    static const char letters[] = "abfnrtvs", meanings[] = "\a\b\f\n\r\t\v ";
    const char *letter = strchr(letters, *escape);
    if (escape[0] == 'x' && g_ascii_isxdigit(escape[1]) && g_ascii_isxdigit(escape[2])) {
        g_string_append_c(
            word, (char)(g_ascii_xdigit_value(escape[1]) * 16 + g_ascii_xdigit_value(escape[2])));
        return escape + 2;
    }
    if (!letter && !strchr("\\\"'", *escape))
        g_string_append_c(word, '\\');
    g_string_append_c(word, letter ? meanings[letter - letters] : *escape);
    return escape;
}

static void append_unescaped_name(GString *result, const char *name)
{
    for (; *name; name++) {
        if (name[0] == '\\' && name[1])
            name = unescape(result, name + 1);
        else
            g_string_append_c(result, *name == '-' ? '/' : *name);
    }
}

static const char *directory_for(const struct unit *unit, char specifier)
{
    switch (specifier) {
    case 't':
        return unit->of_user ? g_get_user_runtime_dir() : "/run";
    case 'h':
        return unit->of_user ? g_get_home_dir() : "/root";
    case 'C':
        return unit->of_user ? g_get_user_cache_dir() : "/var/cache";
    case 'E':
        return unit->of_user ? g_get_user_config_dir() : "/etc";
    case 'S':
        return unit->of_user ? NULL : "/var/lib";
    case 'L':
        return unit->of_user ? NULL : "/var/log";
    case 'T':
        return "/tmp";
    case 'V':
        return "/var/tmp";
    default:
        return NULL;
    }
}

static void append_specifier(GString *result, const struct unit *unit, char specifier)
{
    g_autofree char *instance = instance_of(unit->name);
    size_t stem = (size_t)(strrchr(unit->name, '.') - unit->name);
    if (specifier == '%')
        g_string_append_c(result, '%');
    else if (specifier == 'n')
        g_string_append(result, unit->name);
    else if (specifier == 'N')
        g_string_append_len(result, unit->name, (gssize)stem);
    else if (specifier == 'p')
        g_string_append_len(result, unit->name, (gssize)MIN(stem, strcspn(unit->name, "@")));
    else if (specifier == 'i')
        g_string_append(result, instance);
    else if (specifier == 'I')
        append_unescaped_name(result, instance);
    else if (directory_for(unit, specifier))
        g_string_append(result, directory_for(unit, specifier));
    else
        g_string_append_printf(result, "%%%c", specifier);
}

char *unit_expand(const struct unit *unit, const char *text)
{
    GString *result = g_string_new(NULL);
    for (; *text; text++) {
        if (text[0] == '%' && text[1])
            append_specifier(result, unit, *++text);
        else
            g_string_append_c(result, *text);
    }
    return g_string_free(result, FALSE);
}

// Returns where the word ends, or NULL if that is inside quotes.
static const char *read_word(GString *word, const char *text)
{
    char quote = '\0';
    for (; *text && (quote || !g_ascii_isspace(*text)); text++) {
        if (text[0] == '\\' && text[1])
            text = unescape(word, text + 1);
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            g_string_append_c(word, *text);
    }
    return quote ? NULL : text;
}

GStrv unit_words(const struct unit *unit, const char *value)
{
    GPtrArray *words = g_ptr_array_new();
    while (value && *(value += strspn(value, " \t\n\v\f\r"))) {
        g_autoptr(GString) word = g_string_new(NULL);
        value = read_word(word, value);
        if (value)
            g_ptr_array_add(words, unit_expand(unit, word->str));
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

char *unit_quote(const char *text)
{
    bool needs_quotes = strpbrk(text, " \t\n\"'\\");
    GString *word = g_string_new(needs_quotes ? "\"" : "");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || *text == '%')
            g_string_append_c(word, *text == '%' ? '%' : '\\');
        if (g_ascii_iscntrl(*text))
            g_string_append_printf(word, "\\x%02x", *text);
        else
            g_string_append_c(word, *text);
    }
    return g_string_free(g_string_append(word, needs_quotes ? "\"" : ""), FALSE);
}
