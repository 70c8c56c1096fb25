#include "output/dump/line.h"

#include "output/text/terminal.h"

#include <inttypes.h>
#include <string.h>

json_object *dump_begin(const char *kind)
{
    json_object *line = json_object_new_object();
    json_put_text(line, "record", kind);
    return line;
}

void dump_put_signed(json_object *line, const char *name, int64_t value)
{
    json_object_object_add(line, name, json_object_new_int64(value));
}

void dump_put_estimate(json_object *line, const char *name, const struct wire_estimate *estimate)
{
    g_autofree char *variance = g_strconcat(name, "_variance", NULL);
    json_put_whole(line, name, estimate->sum);
    json_put_real(line, variance, estimate->variance);
}

void dump_put_arena(json_object *line, uint16_t arena)
{
    dump_put_bound(line, "arena", arena == WIRE_NO_ARENA ? UINT64_MAX : arena);
}

void dump_put_bound(json_object *line, const char *name, uint64_t bound)
{
    if (bound == UINT64_MAX)
        json_put_null(line, name);
    else
        json_put_count(line, name, bound);
}

static void print_text(FILE *out, const char *text)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./+-";
    if (*text && !text[strspn(text, PLAIN)]) {
        (void)fputs(text, out);
        return;
    }
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    terminal_print(out, STYLE_PLAIN, "\"%s\"", quoted->str);
}

static bool is_address(const char *name)
{
    return g_strv_contains((const char *[]){"address", "start", "end", "bias", NULL}, name);
}

static void print_value(FILE *out, const char *name, json_object *value);

static void print_members(FILE *out, json_object *object)
{
    const char *separator = "";
    json_object_object_foreach(object, name, value)
    {
        if (strcmp(name, "record") != 0)
            (void)fprintf(out, "%s%s=", separator, name);
        print_value(out, name, value);
        separator = " ";
    }
}

static void print_value(FILE *out, const char *name, json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        (void)fputc('{', out);
        print_members(out, value);
        (void)fputc('}', out);
    } else if (json_object_is_type(value, json_type_array)) {
        (void)fputc('[', out);
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            (void)fputs(i ? "," : "", out);
            print_value(out, name, json_object_array_get_idx(value, i));
        }
        (void)fputc(']', out);
    } else if (json_object_is_type(value, json_type_string)) {
        print_text(out, json_object_get_string(value));
    } else if (value && is_address(name)) {
        (void)fprintf(out, "0x%" PRIx64, json_object_get_uint64(value));
    } else {
        (void)fputs(json_object_to_json_string(value), out);
    }
}

void dump_end(const struct dump *dump, json_object *line)
{
    if (dump->as_json) {
        json_write_line(dump->out, line);
        return;
    }
    print_members(dump->out, line);
    (void)fputc('\n', dump->out);
    json_object_put(line);
}
