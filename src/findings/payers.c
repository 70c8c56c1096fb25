#include "findings/payers.h"

#include "analysis/callers.h"

enum { MOST_ROWS = 3 };

// Those that paid less than this part of what the first did are left out.
enum { SMALLEST_PARTS = 10 };

struct payer {
    struct attribution who;
    double ns;
};

static int by_most_time(const void *a, const void *b)
{
    double first = ((const struct payer *)a)->ns, second = ((const struct payer *)b)->ns;
    return (first < second) - (first > second);
}

static void add(GArray *payers, struct payer payer)
{
    for (unsigned i = 0; i < payers->len; i++) {
        struct payer *known = &g_array_index(payers, struct payer, i);
        if (known->who.caller == payer.who.caller && known->who.via == payer.who.via) {
            known->ns += payer.ns;
            return;
        }
    }
    g_array_append_val(payers, payer);
}

void payers_list(struct finding *finding, const struct analysis *analysis, enum wire_cost cost)
{
    const struct model *model = analysis->model;
    g_autoptr(GArray) payers = g_array_new(false, false, sizeof(struct payer));
    double all_ns = 0;
    for (size_t site = 0; site < model->sites.count; site++) {
        double ns = (double)model->sites.items[site].cost_ns[cost];
        all_ns += ns;
        if (ns > 0 && site != MODEL_UNKNOWN_SITE)
            add(payers, (struct payer){callers_attribute_kernel_call(model, site), ns});
    }
    if (payers->len == 0)
        return;
    g_array_sort(payers, by_most_time);
    finding_evidence(finding, "The time in those calls was spent under:");
    const struct payer *first = &g_array_index(payers, struct payer, 0);
    for (const struct payer *payer = first;
         payer < first + MIN(payers->len, MOST_ROWS) && payer->ns >= first->ns / SMALLEST_PARTS;
         payer++)
        finding_evidence(finding, " %9s  %s%s%s", PERCENT(payer->ns, all_ns), payer->who.caller,
                         payer->who.via ? " via " : "", payer->who.via ? payer->who.via : "");
}
