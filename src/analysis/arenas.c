#include "analysis/arenas.h"

enum { NAMES_SHOWN = 3 };

struct name_count {
    const char *name;
    unsigned threads;
};

static int by_most_threads(const void *a, const void *b)
{
    return (int)((const struct name_count *)b)->threads -
           (int)((const struct name_count *)a)->threads;
}

static GArray *count_names(const struct model *model, unsigned arena)
{
    GArray *names = g_array_new(false, false, sizeof(struct name_count));
    for (size_t i = 0; i < model->threads.count; i++) {
        const struct model_thread *thread = &model->threads.items[i];
        if (thread->arena != arena || !thread->name[0])
            continue;
        unsigned at = 0;
        while (at < names->len &&
               strcmp(g_array_index(names, struct name_count, at).name, thread->name) != 0)
            at++;
        if (at == names->len)
            g_array_append_val(names, ((struct name_count){thread->name, 0}));
        g_array_index(names, struct name_count, at).threads++;
    }
    g_array_sort(names, by_most_threads);
    return names;
}

static char *list_thread_names(const struct model *model, unsigned arena)
{
    g_autoptr(GArray) names = count_names(model, arena);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(names->len, NAMES_SHOWN); i++) {
        const struct name_count *entry = &g_array_index(names, struct name_count, i);
        g_string_append_printf(list, "%s%s", i ? ", " : "", entry->name);
        if (entry->threads > 1)
            g_string_append_printf(list, " x%u", entry->threads);
    }
    if (names->len > NAMES_SHOWN)
        g_string_append(list, ", ...");
    return g_string_free(list, names->len == 0);
}

static void read_moment(const struct model *model, const struct ledger *ledger, struct arena *arena)
{
    arena->resident_bytes = arena->live_bytes = arena->free_bytes = NOT_OBSERVED;
    if (!ledger || !(figure_is_observed(ledger->heap_bytes) || ledger->survey->lacks_owners))
        return;
    const struct model_arena_reading *reading = &ledger->survey->arenas.items[arena->index];
    double resident = reading->resident_bytes;
    arena->resident_bytes =
        ledger->survey->is_blind ? figure_bound(resident) : figure_exact(resident);
    if (model_is_walked(model)) {
        arena->free_bytes = model->arenas.items[arena->index].least_free_bytes;
        arena->free_bytes.error = fmax(resident - reading->live_bytes - arena->free_bytes.value, 0);
        arena->live_bytes = (struct figure){reading->live_bytes, arena->free_bytes.error};
    }
    if (!ledger->survey->sampled_usable_bytes)
        return;
    arena->live_bytes = figure_sampled(reading->live_bytes, (double)model->sample_bytes);
    arena->free_bytes = (struct figure){fmax(resident - arena->live_bytes.value, 0),
                                        fmin(arena->live_bytes.error, resident)};
    if (ledger->survey->is_blind)
        arena->free_bytes = figure_bound(arena->free_bytes.value);
}

struct figure arena_used_bytes(const struct arena *arena)
{
    struct figure resident = arena->resident_bytes, unused = arena->free_bytes;
    if (figure_is_bound(resident))
        return figure_at_most(arena->live_bytes, resident);
    return (struct figure){fmax(resident.value, unused.value) - unused.value, unused.error};
}

// The samples give each arena's free bytes, but the census gives their sum, and far more closely.
static void reconcile(struct arenas *arenas, struct figure held)
{
    double sum = 0, most = held.value + held.error;
    for (size_t i = 0; i < arenas->count; i++)
        sum += figure_or_zero(arenas->items[i].free_bytes);
    for (size_t i = 0; i < arenas->count && sum > most; i++) {
        struct figure *unused = &arenas->items[i].free_bytes;
        double value = round(unused->value * held.value / sum);
        double highest = fmin(unused->value + unused->error, most);
        double lowest = fmax(fmin(unused->value, most) - unused->error, 0);
        *unused = (struct figure){value, fmax(highest - value, value - lowest)};
    }
}

void arenas_read(const struct model *model, const struct ledger *ledger, struct arenas *arenas)
{
    arenas->count = model_allocator(model)->has_arenas ? model->arenas.count : 0;
    arenas->items = g_new(struct arena, arenas->count);
    for (unsigned i = 0; i < arenas->count; i++) {
        const struct model_arena *recorded = &model->arenas.items[i];
        arenas->items[i] = (struct arena){
            .index = i,
            .threads = recorded->threads,
            .peak_live_bytes =
                model->samples_taken ? figure_estimated(recorded->peak_live_bytes) : NOT_OBSERVED,
            .thread_names = list_thread_names(model, i),
        };
        read_moment(model, ledger, &arenas->items[i]);
    }
    if (ledger && model_is_traced(model) && !ledger->survey->is_blind)
        reconcile(arenas, ledger->held_bytes);
}

void arenas_clear(struct arenas *arenas)
{
    for (size_t i = 0; i < arenas->count; i++)
        g_free(arenas->items[i].thread_names);
    g_free(arenas->items);
}
