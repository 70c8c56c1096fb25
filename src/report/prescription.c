#include "report/prescription.h"

#include "analysis/savings.h"
#include "doctor/restart.h"

// Savings that are this close cannot be told apart, so the lesser risk decides between them.
#define AS_GOOD 0.85
// A cure that gets back less than this much of every stake is not offered.
#define WORTH_OFFERING 0.25

// One cure, however many findings advise it.
struct offer {
    struct cure cure; // the first finding's; its texts are borrowed
    struct treatment treatment;
    double least_stake_bytes;
    double worth;   // a share of RSS or of CPU time
    bool is_needed; // by a warning
};

static struct offer *offer_of(GArray *offers, const struct cure *cure)
{
    for (unsigned i = 0; i < offers->len; i++) {
        struct offer *offer = &g_array_index(offers, struct offer, i);
        if (offer->cure.kind == cure->kind && g_str_equal(offer->cure.setting, cure->setting))
            return offer;
    }
    return NULL;
}

static void clear_offer(void *offer)
{
    g_array_unref(((struct offer *)offer)->treatment.stakes);
}

static bool has_priced_cure(const struct finding *finding)
{
    for (unsigned i = 0; i < finding->cures->len; i++)
        if (figure_is_observed(g_array_index(finding->cures, struct cure, i).bytes))
            return true;
    return false;
}

static void add_offer(GArray *offers, const struct finding *finding, const struct cure *cure)
{
    if (!offer_of(offers, cure)) {
        struct offer fresh = {*cure, .least_stake_bytes = INFINITY};
        fresh.cure.saves_now = fresh.cure.saves_at_peak = NOT_OBSERVED;
        fresh.treatment.stakes = g_array_new(false, false, sizeof(struct stake));
        fresh.treatment.switches_to = cure->row ? cure->row->switches_to : NULL;
        fresh.treatment.is_temporary = cure_risk(cure) == RISK_FILLS_AGAIN;
        fresh.treatment.is_open_ended = !cure->row;
        g_array_append_val(offers, fresh);
    }
    struct offer *offer = offer_of(offers, cure);
    offer->is_needed |= finding->severity > FINDING_NOTE;
    if (cure->row)
        offer->treatment.reach = MAX(offer->treatment.reach, cure->row->reach);
    if (finding->ledger && figure_is_observed(cure->bytes)) {
        struct stake stake = {finding->cause, finding->ledger, cure->bytes};
        g_array_append_val(offer->treatment.stakes, stake);
        offer->least_stake_bytes = fmin(offer->least_stake_bytes, cure->bytes.value);
    } else if (!has_priced_cure(finding)) {
        offer->worth = fmax(offer->worth, finding->share);
    }
}

// False if it would not save enough to be offered.
static bool price(struct offer *offer, const struct analysis *analysis)
{
    struct cure *cure = &offer->cure;
    if (!analysis->causes || offer->treatment.stakes->len == 0)
        return true;
    struct savings savings = savings_of(analysis, &offer->treatment);
    cure->saves_now = savings.now;
    // One look does not show what was in use at the peak.
    cure->saves_at_peak = model_is_traced(analysis->model) ? savings.at_peak : NOT_OBSERVED;
    offer->worth =
        fmax(offer->worth, savings.likely_bytes / fmax((double)analysis->peak->rss_bytes, 1));
    if (offer->treatment.reach >= REACH_FREE_PAGES)
        cure->bytes = savings.then;
    return isnan(savings.likely_then_bytes) ||
           fmax(savings.likely_bytes, savings.likely_then_bytes) >=
               WORTH_OFFERING * offer->least_stake_bytes;
}

// Warnings' cures come before notes', and what to avoid comes last.
static int group_of(const struct offer *offer)
{
    return offer->cure.kind == CURE_AVOID ? 2 : !offer->is_needed;
}

// What helps now buys the time for what lasts.
static bool helps_at_once(const struct offer *offer, const struct offer *most)
{
    return offer->cure.row && offer->cure.row->is_at_once && group_of(offer) == group_of(most) &&
           offer->worth >= WORTH_OFFERING * most->worth;
}

// The offers from `first` on are still to be ranked. Among equals the earlier one stays ahead.
static unsigned best_from(const GArray *offers, unsigned first)
{
    const struct offer *items = (const void *)offers->data, *most = &items[first], *best = NULL;
    for (const struct offer *offer = most; offer < items + offers->len; offer++)
        if (group_of(offer) < group_of(most) ||
            (group_of(offer) == group_of(most) && offer->worth > most->worth))
            most = offer;
    for (const struct offer *offer = &items[first]; offer < items + offers->len; offer++)
        if (helps_at_once(offer, most))
            return (unsigned)(offer - items);
    for (const struct offer *offer = &items[first]; offer < items + offers->len; offer++)
        if (offer == most ||
            (group_of(offer) == group_of(most) && offer->worth >= AS_GOOD * most->worth))
            if (!best || cure_risk(&offer->cure) < cure_risk(&best->cure))
                best = offer;
    return (unsigned)((best ? best : most) - items);
}

static GArray *ranked_offers(const struct analysis *analysis, const struct finding *findings,
                             size_t count)
{
    GArray *offers = g_array_new(false, false, sizeof(struct offer));
    g_array_set_clear_func(offers, clear_offer);
    for (const struct finding *finding = findings; finding < findings + count; finding++)
        for (unsigned i = 0; i < finding->cures->len; i++)
            add_offer(offers, finding, &g_array_index(finding->cures, struct cure, i));

    for (unsigned i = offers->len; i-- > 0;)
        if (!price(&g_array_index(offers, struct offer, i), analysis))
            g_array_remove_index(offers, i);
    struct offer *items = (void *)offers->data;
    for (unsigned first = 0; first < offers->len; first++) {
        unsigned best = best_from(offers, first);
        struct offer chosen = items[best];
        memmove(&items[first + 1], &items[first], (best - first) * sizeof chosen);
        items[first] = chosen;
    }
    return offers;
}

static const struct cure *cure_like(const GArray *cures, const struct cure *wanted)
{
    for (unsigned i = 0; i < cures->len; i++) {
        const struct cure *cure = &g_array_index(cures, struct cure, i);
        if (cure->kind == wanted->kind && g_str_equal(cure->setting, wanted->setting))
            return cure;
    }
    return NULL;
}

// Each keeps its finding's own note.
static GArray *cures_in_order(const struct finding *finding, const GArray *offers)
{
    GArray *cures = cures_new();
    for (unsigned i = 0; i < offers->len; i++) {
        struct cure cure = g_array_index(offers, struct offer, i).cure;
        const struct cure *own = cure_like(finding->cures, &cure);
        if (!own)
            continue;
        cure.setting = g_strdup(own->setting);
        cure.note = g_strdup(own->note);
        g_array_append_val(cures, cure);
    }
    return cures;
}

static void list_once(struct prescription *prescription, const struct cure *wanted,
                      const struct finding *findings, GArray *const *cures, size_t count)
{
    const struct cure *cure = NULL;
    for (size_t i = 0; i < count && !cure; i++)
        cure = findings[i].is_over ? NULL : cure_like(cures[i], wanted);
    if (cure)
        g_ptr_array_add(prescription->cures, (gpointer)cure);
    if (cure && cure->kind == CURE_ENVIRONMENT && !prescription->applied)
        prescription->applied = cure;
}

void prescription_write(struct prescription *prescription, const struct analysis *analysis,
                        struct finding *findings, size_t count, bool is_healthy)
{
    *prescription = (struct prescription){.cures = g_ptr_array_new()};
    g_autoptr(GArray) offers = ranked_offers(analysis, findings, count);
    GArray **cures = g_new(GArray *, count);
    for (size_t i = 0; i < count; i++)
        cures[i] = cures_in_order(&findings[i], offers);
    for (unsigned i = 0; !is_healthy && i < offers->len; i++)
        list_once(prescription, &g_array_index(offers, struct offer, i).cure, findings, cures,
                  count);
    for (size_t i = 0; i < count; i++) {
        g_array_unref(findings[i].cures);
        findings[i].cures = cures[i];
    }
    g_free(cures);
    const struct model *model = analysis->model;
    if (prescription->applied)
        prescription->recipes = restart_recipes(
            &(struct restart){model->process.name, model->process.settings, model->backend.path,
                              model->visible_pid, prescription->applied->setting});
}

void prescription_clear(struct prescription *prescription)
{
    g_ptr_array_unref(prescription->cures);
    if (prescription->applied)
        g_array_unref(prescription->recipes);
}

static void append_saving(GString *text, struct figure saved, const char *when)
{
    if (!figure_is_observed(saved))
        return;
    g_string_append(text, text->len ? ", and " : "");
    if (figure_is_bound(saved))
        g_string_append_printf(text, "up to %s %s", BYTES(saved.value), when);
    else if (saved.value < saved.error)
        g_string_append_printf(text, "little %s", when);
    else
        g_string_append_printf(text, "about %s %s", BYTES(saved.value), when);
}

char *prescription_saving_in_words(const struct analysis *analysis, const struct cure *cure)
{
    GString *text = g_string_new(NULL);
    append_saving(text, cure->saves_now,
                  analysis_is_of_the_present(analysis) ? "now" : "at the end");
    append_saving(text, cure->saves_at_peak, "at the peak");
    return g_string_free(text, text->len == 0);
}
