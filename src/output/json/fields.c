#include "output/json/fields.h"

#include <glib.h>

static json_object *put(json_object *parent, const char *name, json_object *value)
{
    if (name)
        json_object_object_add(parent, name, value);
    else
        json_object_array_add(parent, value);
    return value;
}

json_object *json_put_object(json_object *parent, const char *name)
{
    return put(parent, name, json_object_new_object());
}

json_object *json_put_array(json_object *parent, const char *name)
{
    return put(parent, name, json_object_new_array());
}

void json_put_null(json_object *parent, const char *name)
{
    put(parent, name, NULL);
}

void json_put_bool(json_object *parent, const char *name, bool value)
{
    put(parent, name, json_object_new_boolean(value));
}

void json_put_count(json_object *parent, const char *name, uint64_t value)
{
    put(parent, name, json_object_new_uint64(value));
}

void json_put_count_if(json_object *parent, const char *name, bool observed, uint64_t value)
{
    put(parent, name, observed ? json_object_new_uint64(value) : NULL);
}

void json_put_whole(json_object *parent, const char *name, double value)
{
    if (fabs(value) < 0x1p63)
        put(parent, name, json_object_new_int64(llround(value)));
    else
        json_put_real(parent, name, value);
}

void json_put_real(json_object *parent, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(value))
        put(parent, name,
            json_object_new_double_s(value, g_ascii_formatd(text, sizeof text, "%.9g", value)));
    else
        json_put_null(parent, name);
}

void json_put_text(json_object *parent, const char *name, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    put(parent, name, valid ? json_object_new_string(valid) : NULL);
}

void json_put_figure(json_object *parent, const char *name, struct figure figure)
{
    g_autofree char *error_name = g_strconcat(name, "_error", NULL);
    json_put_whole(parent, name, figure.value);
    json_put_whole(parent, error_name, figure_is_observed(figure) ? ceil(figure.error) : NAN);
}

// json-c escapes only the characters below 32. Terminals also act on DEL, the C1 controls and the
// bidirectional overrides, all of which can only be inside a string here.
static void write_escaped(FILE *out, const char *json)
{
    const char *written = json;
    for (const char *next = json; *next; next = g_utf8_next_char(next)) {
        gunichar character = (unsigned char)*next < 0x7f ? 0 : g_utf8_get_char(next);
        if (character == 0 || character > 0xffff || g_unichar_isprint(character))
            continue;
        fwrite(written, 1, (size_t)(next - written), out);
        fprintf(out, "\\u%04x", character);
        written = g_utf8_next_char(next);
    }
    fputs(written, out);
}

static void write_and_free(FILE *out, json_object *root, int flags)
{
    write_escaped(out,
                  json_object_to_json_string_ext(root, flags | JSON_C_TO_STRING_NOSLASHESCAPE));
    fputc('\n', out);
    json_object_put(root);
}

void json_write(FILE *out, json_object *root)
{
    write_and_free(out, root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

void json_write_line(FILE *out, json_object *root)
{
    write_and_free(out, root, JSON_C_TO_STRING_PLAIN);
}
