#include "analysis/mappings.h"

// glibc keeps this many bytes of joined threads' stacks for the next ones.
#define STACK_CACHE_BYTES (40.0 * 1024 * 1024)

int mapping_order(const void *a, const void *b)
{
    const struct mapping *first = a, *second = b;
    double order = second->resident_bytes.value - first->resident_bytes.value;
    order = order != 0 ? order : second->mapped_bytes - first->mapped_bytes;
    return (order > 0) - (order < 0);
}

// Where the ledger's row is less than the scan found, a site may be too high by as much.
static struct figure resident_bytes(const struct ledger *ledger,
                                    const struct model_mapping_sum *sum)
{
    const struct model_survey *survey = ledger->survey;
    if (sum->kind == WIRE_MAPPING_SHARED)
        return figure_bound(fmin(sum->mapped_bytes, (double)survey->tick.rss_shared_bytes));
    enum wire_owner owner = wire_mapping_owner(sum->kind);
    struct figure row =
        ledger->rows[owner == WIRE_OWNER_STACK ? LEDGER_STACKS : LEDGER_PROGRAM_MAPPINGS];
    double bytes = fmin(sum->resident_bytes, row.value);
    return (struct figure){bytes, fmin(row.error, sum->mapped_bytes)};
}

GArray *mappings_at(const struct ledger *ledger)
{
    GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
    for (size_t i = 0; ledger && i < ledger->survey->mappings.count; i++) {
        const struct model_mapping_sum *sum = &ledger->survey->mappings.items[i];
        struct mapping mapping = {sum->site, sum->kind, sum->ranges, sum->mapped_bytes,
                                  resident_bytes(ledger, sum)};
        g_array_append_val(mappings, mapping);
    }
    g_array_sort(mappings, mapping_order);
    return mappings;
}

static struct mapping find_alike(const GArray *mappings, const struct mapping *wanted)
{
    for (unsigned i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        if (mapping->site == wanted->site && mapping->kind == wanted->kind)
            return *mapping;
    }
    return (struct mapping){0};
}

GArray *mappings_grown(const struct ledger *before, const struct ledger *after,
                       enum wire_owner owner)
{
    g_autoptr(GArray) earlier = mappings_at(before), later = mappings_at(after);
    GArray *grown = g_array_new(false, false, sizeof(struct mapping));
    for (unsigned i = 0; i < later->len; i++) {
        struct mapping now = g_array_index(later, struct mapping, i);
        struct mapping then = find_alike(earlier, &now);
        now.ranges = fmax(now.ranges - then.ranges, 0);
        now.mapped_bytes -= then.mapped_bytes;
        if (wire_mapping_owner(now.kind) != owner || now.mapped_bytes <= 0)
            continue;
        double bytes =
            CLAMP(now.resident_bytes.value - then.resident_bytes.value, 0, now.mapped_bytes);
        now.resident_bytes = (struct figure){bytes, fmin(now.resident_bytes.error, bytes)};
        g_array_append_val(grown, now);
    }
    g_array_sort(grown, mapping_order);
    return grown;
}

void mapping_add(struct mapping *sum, const struct mapping *part)
{
    sum->ranges += part->ranges;
    sum->mapped_bytes += part->mapped_bytes;
    // Sites share the ledger's error, and bounds stay bounds.
    sum->resident_bytes.value += part->resident_bytes.value;
    sum->resident_bytes.error += part->resident_bytes.error;
}

struct mapping mappings_total(const GArray *mappings)
{
    struct mapping total = {0};
    for (unsigned i = 0; i < mappings->len; i++)
        mapping_add(&total, &g_array_index(mappings, struct mapping, i));
    return total;
}

double mappings_mapped_bytes(const struct model_survey *survey, enum wire_owner owner)
{
    double bytes = 0;
    for (size_t i = 0; i < survey->mappings.count; i++)
        if (wire_mapping_owner(survey->mappings.items[i].kind) == owner)
            bytes += survey->mappings.items[i].mapped_bytes;
    return bytes;
}

// Thread stacks that no running thread has, nor glibc's cache.
static double count_spare_stacks(const struct model_survey *survey)
{
    double stacks = 0, bytes = 0;
    for (size_t i = 0; i < survey->mappings.count; i++) {
        const struct model_mapping_sum *sum = &survey->mappings.items[i];
        stacks += sum->kind == WIRE_MAPPING_THREAD_STACK ? sum->ranges : 0;
        bytes += sum->kind == WIRE_MAPPING_THREAD_STACK ? sum->mapped_bytes : 0;
    }
    double cached = bytes > 0 ? floor(STACK_CACHE_BYTES / bytes * stacks) : 0;
    return fmax(stacks - fmax(survey->tick.threads - 1.0, 0) - cached, 0);
}

// A fork child starts with the stacks of its parent's threads.
double mappings_unjoined_threads(const struct model *model, const struct ledger *ledger)
{
    if (!ledger || !ledger->survey->has_mappings)
        return 0;
    double inherited = model->process.forked ? count_spare_stacks(model->surveys.items) : 0;
    return fmax(count_spare_stacks(ledger->survey) - inherited, 0);
}
