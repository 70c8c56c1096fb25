#include "words/arguments.h"

#include "wire/secrets.h"

#include <string.h>

// Anything shorter turns up in a message by chance.
enum { SHORTEST_ECHO = 4 };

bool arguments_are_kept(void)
{
    return wire_keeps_arguments(g_getenv("MALLTRACE_ARGUMENTS"));
}

void arguments_leave_out(void)
{
    g_setenv("MALLTRACE_ARGUMENTS", "0", true);
}

static char *mask(struct wire_masker *masker, const char *argument)
{
    size_t room = WIRE_MASKED_ROOM(strlen(argument));
    char *masked = g_malloc(room);
    wire_mask_argument(masker, argument, masked, room);
    return masked;
}

char **arguments_shown(char *const *argv)
{
    struct wire_masker masker = {0};
    GPtrArray *shown = g_ptr_array_new();
    for (; *argv && (shown->len == 0 || arguments_are_kept()); argv++)
        g_ptr_array_add(shown, mask(&masker, *argv));
    if (*argv)
        g_ptr_array_add(shown, g_strdup("..."));
    g_ptr_array_add(shown, NULL);
    return (char **)g_ptr_array_free(shown, false);
}

char *arguments_mask_text(const char *text)
{
    return mask(&(struct wire_masker){.next_is_script = true}, text);
}

char *arguments_mask_quoted(const char *message, char *const *argv)
{
    struct wire_masker masker = {0};
    GString *text = g_string_new(message);
    for (; *argv; argv++) {
        g_autofree char *masked = mask(&masker, *argv);
        if (**argv && !g_str_equal(masked, WIRE_MASK))
            g_string_replace(text, *argv, masked, 0);
    }
    return g_string_free(text, false);
}

// From the first character that is masked to the last.
static char *hidden_part(const char *argument, const char *masked)
{
    const char *end = argument + strlen(argument), *masked_end = masked + strlen(masked);
    for (; *argument && *argument == *masked; argument++)
        masked++;
    for (; end > argument && masked_end > masked && end[-1] == masked_end[-1]; end--)
        masked_end--;
    return g_strndup(argument, (size_t)(end - argument));
}

char *arguments_mask_echoed(const char *output, char *const *argv)
{
    struct wire_masker masker = {0};
    GString *text = g_string_new(output);
    for (size_t i = 0; argv[i]; i++) {
        g_autofree char *masked = mask(&masker, argv[i]);
        g_autofree char *secret = hidden_part(argv[i], masked);
        if (i > 0 && !arguments_are_kept() && strlen(argv[i]) >= SHORTEST_ECHO)
            g_string_replace(text, argv[i], WIRE_MASK, 0);
        if (strlen(secret) >= SHORTEST_ECHO)
            g_string_replace(text, secret, WIRE_MASK, 0);
    }
    return g_string_free(text, false);
}
