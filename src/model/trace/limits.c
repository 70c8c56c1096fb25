// The limits that a run met, as blind spots.
#include "model/trace/fill.h"
#include "words/units.h"

#include <errno.h>
#include <sys/mman.h>

// A page can overflow for a moment while realloc moves a block.
enum { MIN_OVERFULL_PAGES = 3 };

// Smaller mappings are stacks and buffers, of which a program makes many.
enum { LARGE_MAPPING_BYTES = 8 << 20 };

// Less than this of skipped address space is the small files and the races of any survey.
#define NOTABLE_SKIPPED_BYTES (UINT64_C(16) << 20)

static const char AT_SHARE[] = "traces had their share of the file system; see MALLTRACE_SHARE";

static void add_limit(struct model *model, enum wire_limit_id id, int error)
{
    if (error)
        blind_spots_add(model->blind_spots, wire_limit_name(id), "%s (%s)", wire_limit_text(id),
                        error == EDQUOT ? AT_SHARE : g_strerror(error));
    else
        blind_spots_add(model->blind_spots, wire_limit_name(id), "%s", wire_limit_text(id));
}

static bool shares_a_slot(const struct trace *trace)
{
    const struct wire_section *slots = &trace->header.sections[WIRE_SLOTS];
    return slots->refused || (slots->count && slots->count == slots->capacity);
}

static void add_full_tables(struct model *model, const struct trace *trace)
{
    const struct wire_header *header = &trace->header;
    const struct wire_section *sections = header->sections;
    const struct {
        bool is_met;
        const char *name, *reason;
    } limits[] = {
        {sections[WIRE_SITES].refused || sections[WIRE_FRAMES].refused, "sites_full",
         "the table of stacks filled up, so later new sites have no stack"},
        {sections[WIRE_SAMPLES].refused, "samples_full",
         "the table of live samples filled up, so the sites' bytes in use are too low"},
        {sections[WIRE_MODULES].refused, "modules_full",
         "the table of modules filled up, so frames in later ones show as addresses"},
        {sections[WIRE_ARENAS].count == WIRE_MAX_ARENAS, "arenas_full",
         "the table of arenas filled up, so the last one stands for all later ones"},
        {shares_a_slot(trace), "slots_full",
         "there were more threads than slots, so some threads' counts are summed together"},
        {header->marks_made > sections[WIRE_MARKS].capacity, "marks_dropped",
         "only the first and the latest marks were kept"},
        {header->kernel.forgotten_bytes, "releases_forgotten",
         "the history of released pages filled up, so the bytes advised again are too low"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].is_met)
            blind_spots_add(model->blind_spots, limits[i].name, "%s", limits[i].reason);
}

static void add_skipped_ranges(struct model *model, const struct trace *trace)
{
    uint64_t most = 0;
    for (size_t i = 0; i < trace->surveys.count; i++) {
        const struct wire_survey *survey = &trace->surveys.items[i];
        if (survey->flags & WIRE_SURVEY_STRIDED)
            most = MAX(most, survey->tick.vsz_bytes);
        for (unsigned owner = 0; owner < WIRE_OWNERS && !(survey->flags & WIRE_SURVEY_BLIND);
             owner++)
            most = MAX(most, survey->skipped_bytes[owner]);
    }
    if (most >= NOTABLE_SKIPPED_BYTES)
        blind_spots_add(model->blind_spots, "ranges_skipped",
                        "which pages are resident in %s of sparse reservations or mapped files; "
                        "their share of RSS is what the rest leaves over, and its error says so",
                        BYTES(most));
}

// The census counts no page as more than full, so it does not follow the counters when blocks go
// back unseen and their addresses are used again.
static bool outgrows_census(const struct wire_survey *survey)
{
    double live = (double)survey->tick.live_bytes;
    double seen = WIRE_CENSUS_WEIGHT *
                  ((double)survey->census.live_bytes + (double)survey->census.untouched_bytes);
    return survey->flags & WIRE_SURVEY_HAS_CENSUS &&
           live - seen > figure_sampled(seen, WIRE_CENSUS_PERIOD_BYTES).error + 0.02 * live;
}

static void judge_frees(struct model *model, const struct trace *trace)
{
    const struct wire_survey *last =
        trace->surveys.count ? &trace->surveys.items[trace->surveys.count - 1] : NULL;
    bool is_noted = trace->header.limits[WIRE_LIMIT_UNSEEN_FREES].times;
    bool overflows = false;
    for (size_t i = 0; i < trace->surveys.count; i++)
        overflows |= trace->surveys.items[i].overfull_pages >= MIN_OVERFULL_PAGES;
    model->has_unseen_frees = is_noted || overflows;
    model->misses_frees = model->has_unseen_frees && (!last || outgrows_census(last));
    if (overflows && !is_noted)
        add_limit(model, WIRE_LIMIT_UNSEEN_FREES, 0);
}

static const struct wire_range *range_at(const struct trace *trace, uint64_t address)
{
    for (size_t i = 0; i < trace->ranges.count; i++)
        if (trace->ranges.items[i].start <= address && address < trace->ranges.items[i].end)
            return &trace->ranges.items[i];
    return NULL;
}

static bool maps_much(const struct wire_event *event)
{
    return event->type == WIRE_EVENT_KERNEL_CALL && event->call == WIRE_MMAP &&
           event->origin == WIRE_BY_PROGRAM && !event->kernel.error &&
           event->kernel.argument & PROT_WRITE && event->kernel.bytes >= LARGE_MAPPING_BYTES;
}

static void find_last_large_mapping(struct model *model, const struct trace *trace)
{
    const struct wire_event *last = NULL;
    for (size_t i = 0; i < trace->threads.count; i++)
        for (size_t j = 0; j < trace->threads.items[i].events.count; j++) {
            const struct wire_event *event = &trace->threads.items[i].events.items[j];
            if (maps_much(event) && (!last || event->time_ns > last->time_ns))
                last = event;
        }
    const struct wire_range *range = last ? range_at(trace, last->address) : NULL;
    if (range && range->owner == WIRE_OWNER_PROGRAM)
        model->last_large_mapping = (struct model_new_mapping){
            last->time_ns, MIN(last->kernel.bytes, range->end - last->address),
            range->site < trace->sites.count ? range->site : MODEL_UNKNOWN_SITE};
}

void fill_limits(struct model *model, const struct trace *trace)
{
    const struct wire_limit *limits = trace->header.limits;
    model->misses_blocks = model->backend.is_built_in = limits[WIRE_LIMIT_BYPASSED].times;
    model->misses_sizes = limits[WIRE_LIMIT_NO_USABLE_SIZE].times;
    model->misses_libc_calls = limits[WIRE_LIMIT_NO_REDIRECT].times;
    for (enum wire_limit_id id = 0; id < WIRE_LIMITS; id++)
        if (limits[id].times)
            add_limit(model, id, limits[id].error);
    add_full_tables(model, trace);
    add_skipped_ranges(model, trace);
    judge_frees(model, trace);
    find_last_large_mapping(model, trace);
}
