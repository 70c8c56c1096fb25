#include "ranking_flags.h"

#include "cli.h"
#include "output/html/ranking.h"
#include "output/json/fields.h"
#include "output/json/ranking.h"
#include "output/text/ranking.h"
#include "replay/candidates.h"

#include <string.h>

// "glibc,jemalloc" is a list. A comma in anything with a setting or a path belongs to that.
static bool add_backends(GPtrArray *backends, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", strpbrk(text, "=:/") ? 1 : -1);
    for (char **name = *names ? names : (char *[]){"", NULL}; *name; name++) {
        struct backend_spec *spec = backend_spec_parse(*name, error);
        if (!spec)
            return false;
        g_ptr_array_add(backends, spec);
    }
    return true;
}

static bool page_takes_stdout(const struct ranking_flags *flags)
{
    return g_strcmp0(flags->html_path, "-") == 0 || g_strcmp0(flags->html_path, "/dev/stdout") == 0;
}

static bool write_nothing(FILE *out, void *reached, GError **error)
{
    (void)out, (void)error;
    *(bool *)reached = true;
    return false;
}

int ranking_flags_check(struct ranking_flags *flags, bool with_cures)
{
    g_autoptr(GError) error = NULL;
    flags->backends = candidates_new();
    if (flags->json && page_takes_stdout(flags))
        return cli_usage_error("--json and --html cannot both go to the standard output");
    for (char **text = flags->backend_texts; text && *text; text++)
        if (!add_backends(flags->backends, *text, &error))
            return cli_error(error);
    if (!flags->backend_texts)
        flags->not_installed = candidates_add_installed(flags->backends, with_cures);

    bool writable = !flags->html_path;
    if (!writable)
        cli_write_output(flags->html_path, write_nothing, &writable, &error);
    return writable ? CLI_OK : cli_error(error);
}

static bool write_page(FILE *out, void *ranking, GError **error)
{
    (void)error;
    html_ranking_write(out, ranking);
    return true;
}

int ranking_flags_print(struct ranking_flags *flags, struct ranking *ranking)
{
    if (flags->not_installed)
        g_ptr_array_insert(ranking->notes, 0, g_steal_pointer(&flags->not_installed));
    if (flags->json)
        json_write(stdout, json_ranking(ranking));
    else if (!page_takes_stdout(flags))
        text_ranking(stdout, ranking);

    g_autoptr(GError) error = NULL;
    if (flags->html_path && !cli_write_output(flags->html_path, write_page, ranking, &error))
        return cli_error(error);
    int status = CLI_OK;
    for (const struct ranking_result *result = ranking->results;
         result < ranking->results + ranking->asked_count; result++)
        if (result->failure)
            status = cli_fail("%s failed: %s", result->backend, result->failure);
    return status;
}

void ranking_flags_clear(struct ranking_flags *flags)
{
    g_strfreev(flags->backend_texts);
    g_free(flags->html_path);
    g_free(flags->not_installed);
    g_clear_pointer(&flags->backends, g_ptr_array_unref);
}
