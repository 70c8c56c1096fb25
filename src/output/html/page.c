#include "output/html/page.h"

#include "output/text/terminal.h"

#include <string.h>

static const char markup[] = {
#include "output/html/page_markup.h"
    0};

static const char style[] = {
#include "output/html/page_style.h"
    0};

void page_put_text(json_object *parent, const char *name, const char *text)
{
    g_autofree char *printable = text ? terminal_escape(text) : NULL;
    json_put_text(parent, name, printable);
}

void page_put_texts(json_object *parent, const char *name, const GPtrArray *texts)
{
    json_object *list = json_put_array(parent, name);
    for (size_t i = 0; texts && i < texts->len; i++)
        page_put_text(list, NULL, texts->pdata[i]);
}

void page_put_figure(json_object *parent, const char *name, struct figure figure)
{
    if (!figure_is_observed(figure)) {
        json_put_null(parent, name);
        return;
    }
    json_object *pair = json_put_array(parent, name);
    json_put_whole(pair, NULL, figure.value);
    json_put_whole(pair, NULL, ceil(figure.error));
}

static char *as_markup(const char *text)
{
    g_autofree char *printable = terminal_escape(text);
    return g_markup_escape_text(printable, -1);
}

// Without a '<', nothing in the data can end its element or open a comment.
static char *as_script_data(json_object *data)
{
    int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    g_auto(GStrv) pieces = g_strsplit(json_object_to_json_string_ext(data, flags), "<", -1);
    return g_strjoinv("\\u003c", pieces);
}

static char *policy_hash(const char *text)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

void page_write(FILE *out, struct page page)
{
    struct {
        const char *name;
        char *value;
    } fields[] = {
        {"{{title}}", as_markup(page.title)},          {"{{summary}}", as_markup(page.summary)},
        {"{{version}}", as_markup(MALLTRACE_VERSION)}, {"{{style}}", g_strdup(style)},
        {"{{style_hash}}", policy_hash(style)},        {"{{script}}", g_strdup(page.script)},
        {"{{script_hash}}", policy_hash(page.script)}, {"{{data}}", as_script_data(page.data)},
    };
    // One pass over the markup alone, so that a field's value is never taken for a field.
    for (const char *at = markup; *at;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(fields) && !g_str_has_prefix(at, fields[i].name))
            i++;
        if (i == G_N_ELEMENTS(fields)) {
            fputc(*at++, out);
            continue;
        }
        fputs(fields[i].value, out);
        at += strlen(fields[i].name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_free(fields[i].value);
    json_object_put(page.data);
}
