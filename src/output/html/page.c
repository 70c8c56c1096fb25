#include "output/html/page.h"

#include "output/text/terminal.h"

#include <string.h>

static const char markup[] = {
#include "output/html/page_markup.h"
    0};

static const char style[] = {
#include "output/html/page_style.h"
    0};

static char *as_markup(const char *text)
{
    g_autofree char *printable = terminal_escape(text);
    return g_markup_escape_text(printable, -1);
}

// Without a '<', nothing in the data can end its element or open a comment.
static char *as_script_data(json_object *data)
{
    g_autofree char *line = NULL;
    size_t length;
    FILE *memory = open_memstream(&line, &length);
    json_write_line(memory, data);
    (void)fclose(memory);
    g_auto(GStrv) pieces = g_strsplit(line, "<", -1);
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
}
