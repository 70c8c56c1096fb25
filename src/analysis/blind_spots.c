#include "analysis/blind_spots.h"

#include "analysis/unobserved_end.h"

#include "words/units.h"

enum { MODULES_NAMED = 4 };

// Only the modules that a named site runs through, since asking about a module opens it.
static void add_modules(GArray *spots, const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    bool *asked = g_new0(bool, model->modules.count + 1);
    unsigned named = 0;
    for (size_t i = 0; i < analysis->sites.count && analysis->sites.items[i].caller; i++) {
        struct symbol_list stack =
            symbols_of_site(analysis->model->symbols, analysis->sites.items[i].index);
        for (size_t j = 0; j < stack.count && named < MODULES_NAMED; j++) {
            unsigned module = wire_frame_module(stack.items[j].frame);
            if (module >= model->modules.count || asked[module])
                continue;
            asked[module] = true;
            enum module_state state = symbols_module_state(analysis->model->symbols, module);
            if (state != MODULE_CHANGED && state != MODULE_MISSING)
                continue;
            blind_spots_add(spots, state == MODULE_CHANGED ? "module_changed" : "module_missing",
                            "%s %s", model->modules.items[module].path, module_state_text(state));
            named++;
        }
    }
    g_free(asked);
}

// libunwind before 1.7 cannot get past a frame with a signed return address.
static void add_short_stacks(GArray *spots, const struct analysis *analysis)
{
    enum { LEAST_SAMPLES = 16 };
    uint64_t samples = 0, short_samples = 0;
    for (size_t i = 0; i < analysis->sites.count && analysis->sites.items[i].caller; i++) {
        const struct site *site = &analysis->sites.items[i];
        samples += site->usage.samples;
        if (site->cut_short && symbols_of_site(analysis->model->symbols, site->index).count == 1)
            short_samples += site->usage.samples;
    }
    if (samples >= LEAST_SAMPLES && short_samples > samples / 2)
        blind_spots_add(spots, "short_stacks",
                        "who called the allocating functions, since most stacks end after one "
                        "frame: that code has no unwind data, or is for aarch64 and needs "
                        "libunwind 1.7");
}

static void add_platform(GArray *spots, const struct model *model)
{
    unsigned version = allocator_version(model->backend.version);
    unsigned newest = model_allocator(model)->newest_known;
    if (model_is_traced(model) && newest && version != VERSION_UNKNOWN &&
        version >= newest + VERSION(0, 1))
        blind_spots_add(spots, "unknown_version",
                        "the inside of %s %s, which is newer than any that malltrace knows; the "
                        "settings advised are those of %u.%u",
                        model->backend.name, model->backend.version, newest / VERSION(1, 0),
                        newest % VERSION(1, 0) / VERSION(0, 1));
    if (model->process.page_bytes > WIRE_CENSUS_PAGE_BYTES)
        blind_spots_add(spots, "large_pages",
                        "how many of the free pages can be given back: they are counted in steps "
                        "of 4 KiB, and this system's pages have %s",
                        BYTES(model->process.page_bytes));
}

GArray *blind_spots_list(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    GArray *spots = blind_spots_new();
    for (guint i = 0; i < model->blind_spots->len; i++) {
        const struct blind_spot *spot = &g_array_index(model->blind_spots, struct blind_spot, i);
        blind_spots_add(spots, spot->name, "%s", spot->reason);
    }
    if (analysis->totals.observed && !analysis->lifetimes.observed)
        blind_spots_add(spots, "no_samples", "%s, so there are no call sites or lifetimes",
                        model->sample_bytes
                            ? "the program allocated too little for a block to be sampled"
                            : "sampling was off");
    // The counters of a running process are copied one after another, so they can be a little off.
    uint64_t slack = model->state == TRACE_RUNNING ? 100 + analysis->totals.frees / 100 : 0;
    if (analysis->totals.unmatched_frees > slack && model_has_live_bytes(model))
        blind_spots_add(
            spots, "unseen_allocations",
            "the allocation of at least %" G_GUINT64_FORMAT
            " blocks that were freed, as through an allocator's own "
            "functions or a library loaded with RTLD_DEEPBIND, so bytes in use are too low",
            analysis->totals.unmatched_frees);
    const struct model_tick *before_gap = analysis->timeline.before_gap;
    if (before_gap)
        blind_spots_add(
            spots, "history_thinned",
            "what happened in the %s after %s, since older readings are thinned out and "
            "those are no longer kept",
            DURATION(before_gap[1].time_ns - before_gap->time_ns), DURATION(before_gap->time_ns));
    else if (!analysis->peak && analysis->window.narrowed)
        blind_spots_add(spots, "no_survey",
                        "RSS was not measured inside this window, so there is no ledger");
    g_autofree char *end = unobserved_end_in_words(analysis);
    if (end)
        blind_spots_add(spots, "unobserved_end", "%s", end);
    if (model->history.error)
        blind_spots_add(spots, "full_history", "%s, so lifetimes and the peak are estimates",
                        model->history.error);
    add_platform(spots, model);
    add_short_stacks(spots, analysis);
    add_modules(spots, analysis);
    return spots;
}
