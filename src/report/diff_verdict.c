#include "report/diff_verdict.h"

// Two runs of one load differ by about this share of RSS, and this share of their system time.
#define SAME_RSS_SHARE 0.02
#define SAME_TIME_SHARE 0.25

static void append_sentence_gap(GString *text)
{
    if (text->len)
        g_string_append_c(text, ' ');
}

static bool has_moved(const struct change *rss)
{
    return fabs(change_difference(rss).value) > SAME_RSS_SHARE * rss->before.value;
}

static void append_rss(GString *text, const struct diff *diff, bool at_end)
{
    const struct change *rss = diff_figure(diff, at_end ? "end_rss_bytes" : "peak_rss_bytes");
    const char *subject = !at_end                                ? "Peak RSS"
                          : diff->is_of_ends || diff->is_one_run ? "RSS"
                                                                 : "RSS at the end";
    double by = change_difference(rss).value;
    append_sentence_gap(text);
    if (isnan(by))
        g_string_append(text, "RSS was not observed in both.");
    else if (!has_moved(rss))
        g_string_append_printf(text, "%s is about the same: %s, then %s.", subject,
                               BYTES(rss->before.value), BYTES(rss->after.value));
    else
        g_string_append_printf(text, "%s %s by %s, from %s to %s.", subject,
                               by < 0 ? "fell" : "rose", BYTES(fabs(by)), BYTES(rss->before.value),
                               BYTES(rss->after.value));
}

// The row that moved most in the direction of `sign`, beyond its error; or NULL.
static const struct change *largest_row(const GArray *ledger, double sign)
{
    const struct change *largest = NULL;
    double most = 0;
    for (unsigned i = 0; i < ledger->len; i++) {
        const struct change *row = &g_array_index(ledger, struct change, i);
        if (change_is_real(row) && sign * change_difference(row).value > most) {
            largest = row;
            most = sign * change_difference(row).value;
        }
    }
    return largest;
}

// Where RSS stood still, one row may yet have taken the place of another.
static void append_shift(GString *text, const GArray *ledger, double rss_bytes)
{
    const struct change *risen = largest_row(ledger, 1), *fallen = largest_row(ledger, -1);
    if (!risen || !fallen || !finding_is_worth_memory(change_difference(risen).value, rss_bytes))
        return;
    append_sentence_gap(text);
    g_string_append_printf(text, "The row \"%s\" rose by %s, and \"%s\" fell by %s.", risen->label,
                           FIGURE(change_difference(risen)), fallen->label,
                           FIGURE(figure_scaled(change_difference(fallen), -1)));
}

static void append_memory(GString *text, const struct diff *diff)
{
    const struct change *peak = diff_figure(diff, "peak_rss_bytes"),
                        *end = diff_figure(diff, "end_rss_bytes");
    const struct change *lead = diff->leads_with_ends ? end : peak,
                        *other = diff->leads_with_ends ? peak : end;
    const GArray *ledger = diff->leads_with_ends ? diff->ledger_at_end : diff->ledger;
    double by = change_difference(lead).value, other_by = change_difference(other).value;
    if (!has_moved(lead))
        append_shift(text, ledger, lead->after.value);
    append_rss(text, diff, diff->leads_with_ends);
    const struct change *row = has_moved(lead) ? largest_row(ledger, copysign(1, by)) : NULL;
    if (row && change_difference(row).value / by > 0.5)
        g_string_append_printf(text, " Most of that is in the row \"%s\".", row->label);
    if (!diff->is_of_ends && fabs(by - other_by) > SAME_RSS_SHARE * peak->before.value)
        append_rss(text, diff, !diff->leads_with_ends);
}

static bool is_warning(const struct finding *finding)
{
    return finding && finding->severity > FINDING_NOTE;
}

// The share of CPU time by which system time changed, if a finding speaks for that change; else 0.
static double time_share(const struct diff *diff)
{
    const struct change *system = diff_figure(diff, "system_ns"),
                        *user = diff_figure(diff, "user_ns");
    double by = fabs(change_difference(system).value);
    bool has_finding = false;
    for (unsigned i = 0; i < diff->findings->len; i++) {
        const struct finding_change *change =
            &g_array_index(diff->findings, struct finding_change, i);
        has_finding |= finding_is_about_time(change->before ? change->before : change->after);
    }
    if (diff->is_one_run || !has_finding || !(by > SAME_TIME_SHARE * system->before.value))
        return 0;
    return by /
           fmax(system->before.value + user->before.value, system->after.value + user->after.value);
}

static void append_time(GString *text, const struct diff *diff)
{
    const struct change *system = diff_figure(diff, "system_ns");
    append_sentence_gap(text);
    g_string_append_printf(text, "CPU time in the kernel %s from %s to %s.",
                           change_difference(system).value < 0 ? "fell" : "rose",
                           DURATION(system->before.value), DURATION(system->after.value));
}

// Notes come and go without a word.
enum fate { FATE_NONE, FATE_GONE, FATE_UNCONFIRMED, FATE_NEW, FATES };

static enum fate fate_of(const struct finding_change *change)
{
    if (is_warning(change->before) == is_warning(change->after))
        return FATE_NONE;
    return is_warning(change->after) ? FATE_NEW
           : change->is_unconfirmed  ? FATE_UNCONFIRMED
                                     : FATE_GONE;
}

static void append_findings(GString *text, const struct diff *diff, enum fate fate)
{
    static const char *const openings[] = {
        [FATE_GONE] = " Gone: ",
        [FATE_UNCONFIRMED] = " No longer a warning, although RSS has not fallen to match: ",
        [FATE_NEW] = " New: "};
    unsigned count = 0;
    for (unsigned i = 0; i < diff->findings->len; i++) {
        const struct finding_change *change =
            &g_array_index(diff->findings, struct finding_change, i);
        if (fate_of(change) == fate)
            g_string_append_printf(text, "%s%s", count++ ? ", " : openings[fate], change->id);
    }
    if (count)
        g_string_append_c(text, '.');
}

char *diff_verdict(const struct diff *diff)
{
    const struct report *before = diff->before, *after = diff->after;
    const struct change *rss =
        diff_figure(diff, diff->leads_with_ends ? "end_rss_bytes" : "peak_rss_bytes");
    double of_rss = fabs(change_difference(rss).value) / fmax(rss->before.value, rss->after.value);
    double of_time = time_share(diff);
    bool leads_with_time = of_time > fmax(of_rss, 0);

    GString *text = g_string_new(NULL);
    if (leads_with_time)
        append_time(text, diff);
    append_memory(text, diff);
    if (of_time > 0 && !leads_with_time)
        append_time(text, diff);
    for (enum fate fate = FATE_GONE; fate < FATES; fate++)
        append_findings(text, diff, fate);
    if (before->health != after->health)
        g_string_append_printf(text, " The verdict went from %s to %s.",
                               health_name(before->health), health_name(after->health));
    if (model_is_traced(before->model) != model_is_traced(after->model))
        g_string_append_printf(text,
                               " %s was not traced, so it can lack findings that take a trace.",
                               model_is_traced(before->model) ? "B" : "A");
    return g_string_free(text, false);
}
