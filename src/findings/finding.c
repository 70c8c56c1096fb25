#include "findings/finding.h"

const char *finding_severity_name(enum finding_severity severity)
{
    static const char *const names[] = {"note", "warning", "critical"};
    return names[severity];
}

void finding_init(struct finding *finding, const char *id)
{
    *finding = (struct finding){
        .id = id,
        .evidence = g_ptr_array_new_with_free_func(g_free),
        .measures = g_array_new(false, false, sizeof(struct measure)),
        .cures = cures_new(),
        .cause = CAUSES,
        .ns_at_stake = NOT_OBSERVED,
    };
}

void finding_clear(struct finding *finding)
{
    g_free(finding->summary);
    g_ptr_array_unref(finding->evidence);
    g_array_unref(finding->measures);
    g_array_unref(finding->cures);
}

bool finding_is_worth_memory(double bytes, double rss_bytes)
{
    return bytes >= FINDING_MIN_BYTES && bytes >= FINDING_MIN_SHARE * rss_bytes;
}

bool finding_costs_memory(struct finding *finding, struct figure bytes, double rss_bytes)
{
    finding->bytes_at_stake = bytes;
    finding->share = rss_bytes > 0 ? fmin(figure_or_zero(bytes) / rss_bytes, 1) : 0;
    return finding_is_worth_memory(bytes.value, rss_bytes);
}

bool finding_costs_time(struct finding *finding, double ns, double cpu_ns)
{
    finding->ns_at_stake = figure_exact(ns);
    finding->share = cpu_ns > 0 ? fmin(ns / cpu_ns, 1) : 0;
    return finding->share >= FINDING_MIN_SHARE;
}

void finding_summary(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(finding->summary);
    finding->summary = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void finding_evidence(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(finding->evidence, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void finding_measure(struct finding *finding, const char *name, enum measure_unit unit,
                     struct figure figure)
{
    g_array_append_val(finding->measures, ((struct measure){name, unit, figure}));
}

void finding_cure(struct finding *finding, enum cure_kind kind, const char *setting,
                  struct figure bytes, const char *note_format, ...)
{
    va_list arguments;
    va_start(arguments, note_format);
    struct cure cure = {kind, g_strdup(setting), bytes, g_strdup_vprintf(note_format, arguments),
                        .row = NULL};
    va_end(arguments);
    g_array_append_val(finding->cures, cure);
}

bool finding_has_cause(struct finding *finding, const struct analysis *analysis, enum cause cause,
                       struct causes *causes)
{
    // Every program has some memory outside malloc.
    double least_share = cause == CAUSE_NOT_MALLOC ? 0.5 : FINDING_MIN_SHARE;
    if (!causes_at_worst(analysis, (struct cause_query){cause, FINDING_MIN_BYTES, least_share},
                         causes))
        return false;
    finding->cause = cause;
    finding->ledger = causes->ledger;
    return finding_costs_memory(finding, causes->bytes[cause], (double)causes->ledger->rss_bytes);
}

void finding_list_callers(struct finding *finding, const struct top_callers *top,
                          const char *introduction)
{
    if (top->count > 0)
        finding_evidence(finding, "%s", introduction);
    for (size_t i = 0; i < top->count; i++) {
        const struct top_caller *entry = &top->items[i];
        g_autofree char *bytes = g_strconcat("~", BYTES(entry->bytes), NULL);
        finding_evidence(finding, " %9s  %s%s%s%s%s, in blocks of %s", bytes,
                         entry->subsystem ? entry->subsystem->name : "",
                         entry->subsystem ? ": " : "", entry->caller, entry->via ? " via " : "",
                         entry->via ? entry->via : "",
                         request_sizes_in_words(&entry->site->usage).text);
    }
}
