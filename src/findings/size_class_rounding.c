// Blocks take much more than was asked for.
#include "findings/blame.h"
#include "findings/culprits.h"
#include "findings/cures.h"
#include "findings/rules.h"

// A chunk is the request and an 8-byte header, in steps of 16. Large ones are mapped, by pages.
static double glibc_block_bytes(double request)
{
    double step = request >= 128 * 1024 ? 4096 : 16;
    return fmax(ceil((request + 8) / step) * step, 32);
}

// Its classes are the trace's own, with one more at 8 bytes.
static double jemalloc_block_bytes(double request)
{
    return request <= 8
               ? 8
               : (double)wire_size_class_max_bytes(wire_size_class((uint64_t)ceil(request)));
}

static double taken_bytes(const struct analysis *analysis, const struct site *site)
{
    return site_usage_block_bytes(&site->usage) + analysis->model->backend.block_overhead_bytes;
}

static double blocks_at(const struct analysis *analysis, const struct site *site,
                        const struct ledger *ledger)
{
    double size = site_usage_block_bytes(&site->usage);
    return size > 0 ? figure_or_zero(site_bytes_at(analysis->model, site->index, ledger)) / size
                    : 0;
}

static double wasted_bytes(const struct analysis *analysis, const struct site *site,
                           const void *ledger)
{
    return blocks_at(analysis, site, ledger) *
           (taken_bytes(analysis, site) - site_usage_request_bytes(&site->usage));
}

// A site of many sizes is priced at the mean over its range of what the other allocator adds.
static double block_bytes_on(double (*model)(double), const struct site_usage *usage)
{
    enum { STEPS = 61 };
    double least = (double)usage->min_requested_bytes, most = (double)usage->max_requested_bytes;
    double mean = site_usage_request_bytes(usage), added = 0;
    most = fmin(most, 2 * mean - least);
    for (int i = 0; i < STEPS; i++) {
        double request = round(least + (most - least) * i / (STEPS - 1));
        added += model(request) - request;
    }
    return mean + added / STEPS;
}

static struct figure saving_on(double (*model)(double), const struct analysis *analysis,
                               const struct ledger *ledger)
{
    double bytes = 0;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        double blocks = blocks_at(analysis, site, ledger);
        if (blocks > 0)
            bytes += blocks * (taken_bytes(analysis, site) - block_bytes_on(model, &site->usage));
    }
    struct figure rounding = ledger->rows[LEDGER_ROUNDING];
    return figure_at_most((struct figure){bytes, rounding.error}, rounding);
}

static void advise_allocator(struct finding *finding, const struct analysis *analysis,
                             const struct ledger *ledger)
{
    double enough = finding->bytes_at_stake.value / 2;
    struct figure on_glibc = saving_on(glibc_block_bytes, analysis, ledger);
    struct figure on_jemalloc = saving_on(jemalloc_block_bytes, analysis, ledger);
    if (on_jemalloc.value >= enough && on_jemalloc.value > on_glibc.value)
        cure_by_jemalloc(finding, analysis, on_jemalloc,
                         "Its blocks have no header, and its classes fit these sizes better.");
    else if (on_glibc.value >= enough && analysis->model->backend.allocator != WIRE_GLIBC)
        finding_cure(finding, CURE_ACTION, "run on glibc's malloc", on_glibc,
                     "It rounds to 16 bytes. Take %s out of LD_PRELOAD or the link line, and watch "
                     "for memory stranded in arenas.",
                     analysis->model->backend.name);
}

static void advise_size(struct finding *finding, const struct culprit *culprit)
{
    const struct site_usage *usage = &culprit->site->usage;
    double usable = site_usage_block_bytes(usage);
    struct figure bytes = figure_at_most(
        (struct figure){culprit->bytes, finding->bytes_at_stake.error}, finding->bytes_at_stake);
    if (usable <= 128)
        finding_cure(finding, CURE_ACTION, "allocate small objects in arrays", bytes,
                     "%s allocates them one by one.", culprit->caller);
    else if (usage->min_requested_bytes == usage->max_requested_bytes)
        finding_cure(
            finding, CURE_ACTION, "ask for a size that fits a class", bytes,
            "In %s, use all %s bytes of each block, or shrink the request to the class below.",
            culprit->caller, COUNT(usable));
    else
        finding_cure(finding, CURE_ACTION, "ask for a size that fits a class", bytes,
                     "In %s, size each block by malloc_usable_size().", culprit->caller);
}

bool rule_size_class_rounding(const struct analysis *analysis, struct finding *finding)
{
    struct blame blame;
    if (!blame_find(analysis, CAUSE_ROUNDING, finding, &blame))
        return false;
    const struct ledger *ledger = blame.ledger;
    finding_summary(finding, "%s adds %s to the %s that was asked for, by rounding blocks up%s.",
                    analysis->model->backend.name, FIGURE(finding->bytes_at_stake),
                    FIGURE(ledger->rows[LEDGER_LIVE]),
                    analysis->model->backend.block_overhead_bytes ? " and giving each a header"
                                                                  : "");
    finding_measure(finding, "requested_bytes", UNIT_BYTES, ledger->rows[LEDGER_LIVE]);
    advise_allocator(finding, analysis, ledger);

    struct culprits culprits = culprits_by(analysis, wasted_bytes, ledger);
    if (culprits.count == 0) {
        finding_evidence(finding, "That is %s of what is in use.",
                         PERCENT(finding->bytes_at_stake.value, ledger->used_bytes.value));
        finding_cure(finding, CURE_ACTION, "ask for sizes that fit a class",
                     finding->bytes_at_stake,
                     "The table of size classes shows where requested and usable bytes differ.");
        return true;
    }
    const struct site *worst = culprits.items[0].site;
    finding_evidence(finding, "At the worst site a request for %s bytes takes %s.",
                     COUNT(site_usage_request_bytes(&worst->usage)),
                     COUNT(taken_bytes(analysis, worst)));
    culprits_list(&culprits, "Lost to rounding:", finding);
    advise_size(finding, &culprits.items[0]);
    return true;
}
