#include "analysis/holders.h"

#include "analysis/callers.h"
#include "words/units.h"

// One thread is named when it allocated this much of a holding.
#define ONE_THREAD_SHARE 0.75

// Naming a stack may read debug information, so a site with less than this goes unnamed.
#define NAMED_SHARE 0.001

// The samples that count towards a sum.
struct filter {
    uint64_t since_ns;
    const bool *sites; // NULL: all
};

static bool passes(const struct filter *filter, const struct model_sample *sample)
{
    return sample->time_ns >= filter->since_ns && (!filter->sites || filter->sites[sample->site]);
}

static struct figure figure_of(const struct model_sample *sample)
{
    double bytes = (double)sample->usable_bytes, weight = sample->weight;
    return figure_estimated(
        (struct estimate){weight * bytes, weight * (weight - 1) * bytes * bytes});
}

static int by_thread_bytes(const void *a, const void *b)
{
    double more = ((const struct thread_holding *)b)->bytes.value -
                  ((const struct thread_holding *)a)->bytes.value;
    return (more > 0) - (more < 0);
}

static GArray *sum_by_thread(const struct model *model, const struct filter *filter)
{
    GArray *threads = g_array_new(false, false, sizeof(struct thread_holding));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); // an index, plus one
    for (size_t i = 0; i < model->samples.count; i++) {
        const struct model_sample *sample = &model->samples.items[i];
        if (!passes(filter, sample) || !sample->tid) // it is from before an attach
            continue;
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(sample->tid)));
        if (place == 0) {
            place = g_array_append_val(threads, ((struct thread_holding){.tid = sample->tid}))->len;
            g_hash_table_insert(places, GUINT_TO_POINTER(sample->tid), GUINT_TO_POINTER(place));
        }
        struct figure *bytes = &g_array_index(threads, struct thread_holding, place - 1).bytes;
        *bytes = figure_sum(*bytes, figure_of(sample));
    }
    for (size_t i = 1; i < model->threads.count; i++) {
        guint place = GPOINTER_TO_UINT(
            g_hash_table_lookup(places, GUINT_TO_POINTER(model->threads.items[i].tid)));
        if (place)
            g_array_index(threads, struct thread_holding, place - 1).name =
                model->threads.items[i].name;
    }
    g_array_sort(threads, by_thread_bytes);
    return threads;
}

double *holders_bytes_by_site(const struct model *model, uint64_t since_ns)
{
    double *bytes = g_new0(double, model->sites.count + 1);
    for (size_t i = 0; i < model->samples.count; i++)
        if (model->samples.items[i].time_ns >= since_ns)
            bytes[model->samples.items[i].site] += figure_of(&model->samples.items[i]).value;
    return bytes;
}

struct site_holding {
    double bytes;
    struct subsystem_match match;
};

// One for each site. Those too small to name have no function.
static struct site_holding *sort_sites(const struct model *model, uint64_t since_ns)
{
    struct site_holding *sites = g_new0(struct site_holding, model->sites.count + 1);
    double *bytes = holders_bytes_by_site(model, since_ns);
    double all = 0;
    for (size_t site = 0; site < model->sites.count; site++)
        all += sites[site].bytes = bytes[site];
    g_free(bytes);
    for (size_t site = 0; site < model->sites.count; site++)
        if (sites[site].bytes > NAMED_SHARE * all)
            sites[site].match = callers_subsystem(model, site);
    return sites;
}

static bool are_alike(struct subsystem_match a, struct subsystem_match b)
{
    return a.subsystem == b.subsystem && (a.subsystem || a.function == b.function);
}

// Takes the sites that are like `match` out of `sites`.
static struct holding gather(const struct model *model, struct site_holding *sites,
                             struct subsystem_match match, uint64_t since_ns)
{
    struct holding holding = {match.subsystem, .function = match.function};
    bool *chosen = g_new0(bool, model->sites.count + 1);
    double largest = 0;
    for (size_t site = 0; site < model->sites.count; site++) {
        if (!sites[site].match.function || !are_alike(sites[site].match, match))
            continue;
        chosen[site] = true;
        holding.function =
            sites[site].bytes > largest ? sites[site].match.function : holding.function;
        largest = fmax(largest, sites[site].bytes);
        sites[site].match.function = NULL;
    }
    g_autoptr(GArray) threads = sum_by_thread(model, &(struct filter){since_ns, chosen});
    g_free(chosen);
    for (guint i = 0; i < threads->len; i++)
        holding.bytes =
            figure_sum(holding.bytes, g_array_index(threads, struct thread_holding, i).bytes);
    const struct thread_holding *top = (struct thread_holding *)threads->data;
    if (model->threads_seen > 1 && threads->len &&
        top->bytes.value >= ONE_THREAD_SHARE * holding.bytes.value)
        holding.thread = *top;
    return holding;
}

static int by_holding_bytes(const void *a, const void *b)
{
    double more =
        ((const struct holding *)b)->bytes.value - ((const struct holding *)a)->bytes.value;
    return (more > 0) - (more < 0);
}

static GArray *list_subsystems(const struct model *model, uint64_t since_ns)
{
    g_autofree struct site_holding *sites = sort_sites(model, since_ns);
    GArray *holdings = g_array_new(false, false, sizeof(struct holding));
    for (size_t site = 0; site < model->sites.count; site++)
        if (sites[site].match.function && sites[site].match.subsystem) {
            struct holding holding = gather(model, sites, sites[site].match, since_ns);
            g_array_append_val(holdings, holding);
        }
    g_array_sort(holdings, by_holding_bytes);
    return holdings;
}

struct holders holders_read(const struct model *model, const struct window *window)
{
    uint64_t since_ns =
        window->to_ns >= model->duration_ns && model_has_live_bytes(model) ? 0 : UINT64_MAX;
    bool knows_subsystems = program_by_file(model->process.executable)->subsystems;
    return (struct holders){
        sum_by_thread(model, &(struct filter){since_ns, NULL}),
        list_subsystems(model, knows_subsystems ? since_ns : UINT64_MAX),
    };
}

void holders_clear(struct holders *holders)
{
    g_array_unref(holders->threads);
    g_array_unref(holders->subsystems);
}

struct holding holding_like(const struct model *model, size_t site, uint64_t since_ns)
{
    struct site_holding *sites = sort_sites(model, since_ns);
    struct holding holding = gather(model, sites, callers_subsystem(model, site), since_ns);
    g_free(sites);
    return holding;
}

char *holding_in_words(const struct holding *holding)
{
    GString *text = g_string_new(FIGURE(holding->bytes));
    if (holding->subsystem)
        g_string_append_printf(text, " in %s (%s)", holding->subsystem->name, holding->function);
    else
        g_string_append_printf(text, " in %s", holding->function);
    if (holding->thread.tid)
        g_string_append_printf(text, ", %s of it from thread %u",
                               PERCENT(holding->thread.bytes.value, holding->bytes.value),
                               holding->thread.tid);
    return g_string_free(text, false);
}
