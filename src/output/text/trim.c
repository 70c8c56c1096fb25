#include "output/text/trim.h"

#include "output/text/terminal.h"
#include "words/units.h"

static char *outcome_in_words(const struct trim *trim)
{
    struct figure reachable = trim->reachable_bytes;
    if (!trim->is_dry_run)
        return g_strdup_printf("Gave back %s in %s: RSS went from %s to %s.",
                               BYTES(trim->released_bytes), DURATION(trim->borrowed_ns),
                               BYTES(trim->rss_before_bytes), BYTES(trim->rss_after_bytes));
    if (!figure_is_observed(reachable))
        return g_strdup("How much a trim would give back is not known.");
    return g_strdup_printf("A trim would give back %s%s, of an RSS of %s.",
                           figure_is_bound(reachable) ? "up to " : "",
                           figure_is_bound(reachable) ? BYTES(reachable.value) : FIGURE(reachable),
                           BYTES(trim->rss_before_bytes));
}

void text_trim(FILE *out, const struct trim *trim)
{
    g_autofree char *outcome = outcome_in_words(trim);
    terminal_line(out, STYLE_PLAIN, "%s, pid %d, %s", trim->target->process->status.name,
                  trim->target->pid, trim->allocator);
    terminal_wrapped(out, STYLE_HEADING, 0, 0, outcome);
    for (guint i = 0; i < trim->notes->len; i++)
        terminal_wrapped(out, STYLE_PLAIN, 0, 0, trim->notes->pdata[i]);
}

void text_trim_line(FILE *out, const struct trim *trim)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T"), *outcome = outcome_in_words(trim);
    terminal_line(out, STYLE_PLAIN, "%s  %s", time, outcome);
}
