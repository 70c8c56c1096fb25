// What it means for the figures that a trace began in a process that was already running.
#include "model/trace/fill.h"
#include "wire/less.h"
#include "words/units.h"

// The older blocks are counted while the program goes on. Walks of a busy server's heap were within
// 1.4% of glibc's own count.
#define OLDER_ERROR_SHARE 0.02

static const char *const UNKNOWNS[] = {
    [WIRE_OLDER_UNCOUNTED] = "how much was in use at the attach, or by whom: the allocator does "
                             "not say. Bytes in use over time are lower bounds, whose changes "
                             "are exact",
    [WIRE_OLDER_WALKED] = "who allocated the %s that were in use at the attach, when, and how "
                          "high use had been before",
    [WIRE_OLDER_STATED] = "who allocated the %s that were in use at the attach, in which sizes "
                          "and pages, and how high use had been before",
};

// The kernel counts from the start of the process.
static void count_from_attach(struct model_tick *tick, const struct wire_attachment *start,
                              int64_t lift_bytes)
{
    tick->user_ns = wire_less(tick->user_ns, start->user_ns);
    tick->system_ns = wire_less(tick->system_ns, start->system_ns);
    tick->minor_faults = wire_less(tick->minor_faults, start->minor_faults);
    if (tick->rss_peak_bytes <= start->rss_peak_bytes)
        tick->rss_peak_bytes = tick->rss_bytes;
    tick->live_bytes = (int64_t)((uint64_t)tick->live_bytes + (uint64_t)lift_bytes);
    tick->live_blocks = MAX(tick->live_blocks, 0);
}

// What was freed had been in use, even if the count at the attach missed it.
static int64_t find_missed_bytes(const struct model *model)
{
    int64_t lowest = 0;
    for (size_t i = 0; i < model->ticks.count; i++)
        lowest = MIN(lowest, model->ticks.items[i].live_bytes);
    for (size_t i = 0; i < model->surveys.count; i++)
        lowest = MIN(lowest, model->surveys.items[i].tick.live_bytes);
    return -MAX(lowest, -(int64_t)MODEL_MOST_BYTES);
}

// Only a walk tells the allocator's mappings from the program's.
static void forget_owners(struct model_survey *survey)
{
    survey->lacks_owners = true;
    survey->resident_bytes[WIRE_OWNER_ALLOCATOR] = survey->resident_bytes[WIRE_OWNER_PROGRAM] = 0;
    survey->skipped_bytes[WIRE_OWNER_ALLOCATOR] = survey->skipped_bytes[WIRE_OWNER_PROGRAM] = 0;
}

static void tell_what_is_unknown(struct model *model, enum wire_older_blocks older)
{
    g_autoptr(GString) reason = g_string_new(UNKNOWNS[older]);
    g_string_replace(reason, "%s", FIGURE(model->attachment.older_bytes), 1);
    blind_spots_add(model->blind_spots, "older_blocks", "%s", reason->str);
}

void fill_attachment(struct model *model, const struct trace *trace)
{
    const struct wire_attachment *start = &trace->header.attachment;
    if (!start->age_ns)
        return;
    enum wire_older_blocks older =
        start->older < G_N_ELEMENTS(UNKNOWNS) ? start->older : WIRE_OLDER_UNCOUNTED;
    int64_t missed_bytes = find_missed_bytes(model);
    double bytes = (double)missed_bytes;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        bytes += fmin((double)model->inherited[i].usable_bytes, MODEL_MOST_BYTES);
    model->attachment = (struct model_attachment){
        .age_ns = MIN(start->age_ns, INT64_MAX),
        .older_bytes = older == WIRE_OLDER_UNCOUNTED
                           ? NOT_OBSERVED
                           : (struct figure){bytes, round(OLDER_ERROR_SHARE * bytes)},
        .least_older_bytes = bytes,
    };
    if (older != WIRE_OLDER_WALKED) {
        memset(model->inherited, 0, sizeof model->inherited);
        model->misses_frees = model->has_unseen_frees; // no census says how many
    }

    model->peak_live_bytes = (int64_t)((uint64_t)model->peak_live_bytes + (uint64_t)missed_bytes);
    for (size_t i = 0; i < model->ticks.count; i++)
        count_from_attach(&model->ticks.items[i], start, missed_bytes);
    for (size_t i = 0; i < model->surveys.count; i++) {
        count_from_attach(&model->surveys.items[i].tick, start, missed_bytes);
        if (older != WIRE_OLDER_WALKED)
            forget_owners(&model->surveys.items[i]);
    }
    tell_what_is_unknown(model, older);
}
