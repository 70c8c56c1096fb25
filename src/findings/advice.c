#include "findings/advice.h"

#include "analysis/ceilings.h"
#include "analysis/reach.h"
#include "inject/target.h"

const char *releaser_name(const struct analysis *analysis)
{
    bool by_program = analysis->kernel.releaser.origin == WIRE_BY_PROGRAM;
    return by_program ? "the program" : analysis->model->backend.name;
}

const char *releaser_place(const struct analysis *analysis)
{
    static const char *const places[WIRE_INSIDES] = {
        [WIRE_INSIDE_NOTHING] = "",
        [WIRE_INSIDE_MALLOC] = " inside malloc",
        [WIRE_INSIDE_FREE] = " inside free",
        [WIRE_INSIDE_REALLOC] = " inside realloc",
        [WIRE_INSIDE_TRIM] = " inside malloc_trim",
        [WIRE_INSIDE_BACKGROUND] = " on a background thread",
    };
    return places[analysis->kernel.releaser.inside];
}

static pid_t trimmable_pid(const struct analysis *analysis)
{
    const struct model *model = analysis->model;
    return INJECT_IS_TESTED_HERE && analysis_is_of_the_present(analysis) ? model->visible_pid : 0;
}

static struct cure_facts gather_facts(const struct analysis *analysis, const struct ledger *ledger,
                                      struct figure bytes)
{
    const struct model *model = analysis->model;
    return (struct cure_facts){
        .name = model->backend.name,
        .version = allocator_version(model->backend.version),
        .settings = model->process.settings,
        .tuning = model_tuning(model),
        .threads = analysis->timeline.peak_threads,
        .peak_rss_bytes = analysis->timeline.peak_rss_bytes,
        .trimmable_pid = trimmable_pid(analysis),
        .is_mostly_at_tops = ledger && ledger->arena_top_bytes.value >= bytes.value / 2,
        .is_mostly_tiny = ceilings_tiny_block_bytes(analysis) >= bytes.value / 2,
        .arenas_hold_large_blocks = reach_large_blocks_fill_arenas(analysis),
        .heap_gets_huge_pages = ledger && ledger->survey->blank_pages[WIRE_OWNER_ALLOCATOR] > 0,
        .system_gives_huge_pages = model->process.huge_pages == WIRE_THP_ALWAYS,
        .is_storm = kernel_is_storm(&analysis->kernel),
        .unmaps = analysis->kernel.releaser.call == WIRE_MUNMAP,
        .release_bytes = analysis->kernel.releaser.mean_bytes,
    };
}

// The report prices each cure from this, over all the findings that advise it.
static void put_at_stake(struct finding *finding, unsigned first, struct figure bytes)
{
    for (unsigned i = first; finding->ledger && i < finding->cures->len; i++) {
        struct cure *cure = &g_array_index(finding->cures, struct cure, i);
        enum cure_reach reach = cure->row->reach;
        cure->bytes = reach == REACH_NOTHING ? NOT_OBSERVED
                      : reach == REACH_SOME  ? figure_bound(bytes.value)
                      : reach == REACH_TOPS
                          ? figure_at_most(bytes, finding->ledger->arena_top_bytes)
                          : bytes;
    }
}

void advise(struct finding *finding, const struct analysis *analysis, enum ailment ailment,
            struct figure bytes)
{
    struct cure_facts facts = gather_facts(analysis, finding->ledger, bytes);
    unsigned first = finding->cures->len;
    cures_add_for(finding->cures, model_allocator(analysis->model), ailment, &facts);
    put_at_stake(finding, first, bytes);
}

void advise_row(struct finding *finding, const struct analysis *analysis,
                const struct cure_row *row, struct figure bytes)
{
    struct cure_facts facts = gather_facts(analysis, finding->ledger, bytes);
    unsigned first = finding->cures->len;
    struct cure cure;
    if (cure_from_row(row, &facts, &cure))
        g_array_append_val(finding->cures, cure);
    put_at_stake(finding, first, bytes);
}

void advise_keeping_pages(struct finding *finding, const struct analysis *analysis)
{
    const struct kernel_releaser *releaser = &analysis->kernel.releaser;
    if (releaser->origin == WIRE_BY_PROGRAM) {
        finding_cure(finding, CURE_ACTION, "give pages back later, and only once", NOT_OBSERVED,
                     "The program makes these calls itself, so no setting of %s changes them.",
                     analysis->model->backend.name);
    } else if (releaser->inside == WIRE_INSIDE_TRIM) {
        finding_cure(finding, CURE_ACTION, "call malloc_trim less often", NOT_OBSERVED,
                     "Each call advises every free page, also those that the last one gave back.");
    } else {
        advise(finding, analysis, AIL_EAGER_RELEASE, NOT_OBSERVED);
        if (finding->cures->len == 0)
            finding_cure(finding, CURE_ACTION, "reuse blocks instead of freeing them", NOT_OBSERVED,
                         "No further setting of %s makes it keep these pages.",
                         analysis->model->backend.name);
    }
}
