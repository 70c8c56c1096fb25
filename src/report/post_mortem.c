#include "report/post_mortem.h"

// A run that is shorter than twice this is judged by its second half, which leaves out its start.
#define LAST_MINUTE_NS 60e9

static void append_limit(GString *text, const struct headroom *headroom, bool is_machines)
{
    const struct model_limit *last = headroom->last;
    const char *limit = is_machines ? "the machine's memory" : "its memory limit";
    if (headroom->is_tight)
        g_string_append_printf(text, " at %s: %s of %s", limit, BYTES(last->used_bytes),
                               BYTES(last->limit_bytes));
    else
        g_string_append_printf(text, "; at the last reading, %s of %s of %s was taken",
                               BYTES(headroom->taken_bytes), limit, BYTES(last->limit_bytes));
    if (headroom->is_tight &&
        headroom->most_cache_bytes > 2.0 * (double)last->cache_bytes + FINDING_MIN_BYTES)
        g_string_append_printf(text, ", with the page cache squeezed from %s to %s",
                               BYTES(headroom->most_cache_bytes), BYTES(last->cache_bytes));
}

static void tell_of_death(GPtrArray *sentences, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    const struct headroom *headroom = &analysis->headroom;
    g_autoptr(GString) text = g_string_new(NULL);
    if (headroom->is_oom_kill)
        g_string_append(text, "Killed by the OOM killer");
    else if (model->process.end_signal)
        g_string_append_printf(text, "Killed by signal %d", model->process.end_signal);
    else
        g_string_append(text, "Killed or crashed");
    if (headroom->last)
        append_limit(text, headroom, !model->limits.cgroup);
    sentences_add(sentences, "%s.", text->str);
    const struct model_tick *end = analysis->timeline.end;
    double logged = (double)model->limits.killed_anon_bytes;
    if (end && finding_is_worth_memory(logged - (double)end->rss_anon_bytes, logged))
        sentences_add(
            sentences,
            "By the kernel's log it then had %s of anonymous memory, of which the trace saw %s.",
            BYTES(logged), BYTES(end->rss_anon_bytes));
}

static void tell_of_last_minute(GPtrArray *sentences, const struct analysis *analysis)
{
    const struct ledger *last = analysis->end, *before = analysis->ledgers.items;
    double span_ns = fmin(LAST_MINUTE_NS, (double)last->time_ns / 2);
    while (before < last && (double)(last->time_ns - before[1].time_ns) >= span_ns)
        before++;
    const struct model_tick *end = analysis->timeline.end;
    double rss = (double)MAX(last->rss_bytes, end ? end->rss_bytes : 0),
           rise = rss - (double)before->rss_bytes;
    if (!finding_is_worth_memory(rise, rss))
        return;
    struct top_callers callers = top_callers_between(analysis, before, last);
    struct holding holding = {0};
    if (callers.count && callers.items[0].bytes >= rise / 4)
        holding = holding_like(analysis->model, callers.items[0].site->index, before->time_ns);
    holding.bytes.value = fmin(holding.bytes.value, rise);
    holding.thread.bytes.value = fmin(holding.thread.bytes.value, rise);
    g_autofree char *who = holding.bytes.value > 0 ? holding_in_words(&holding) : NULL;
    sentences_add(sentences, "In its last %s RSS rose by %s%s%s.",
                  DURATION(analysis->model->duration_ns - before->time_ns), BYTES(rise),
                  who ? ": " : "", who ? who : "");
}

void post_mortem_tell(GPtrArray *sentences, const struct analysis *analysis)
{
    tell_of_death(sentences, analysis);
    if (analysis->end)
        tell_of_last_minute(sentences, analysis);
}
