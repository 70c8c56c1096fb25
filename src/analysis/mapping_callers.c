#include "analysis/mapping_callers.h"

#include "analysis/callers.h"
#include "programs/program.h"

static bool passes_through(struct symbol_list stack, const char *const *prefixes)
{
    for (size_t i = 0; i < stack.count; i++)
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (g_str_has_prefix(stack.items[i].label, *prefix))
                return true;
    return false;
}

static char *label_of(const struct model *model, size_t site)
{
    if (site == MODEL_UNKNOWN_SITE)
        return g_strdup("(other or unknown sites)");
    struct attribution names = callers_attribute_kernel_call(model, site);
    GString *label = g_string_new(names.caller);
    if (names.through)
        g_string_append_printf(label, " (through %s)", names.through);
    if (names.via)
        g_string_append_printf(label, " via %s", names.via);
    return g_string_free(label, false);
}

static void add_mapping(GArray *callers, const struct model *model, const struct mapping *mapping)
{
    g_autofree char *label = label_of(model, mapping->site);
    for (unsigned i = 0; i < callers->len; i++) {
        struct mapping_caller *caller = &g_array_index(callers, struct mapping_caller, i);
        if (caller->sum.kind == mapping->kind && g_str_equal(caller->label, label)) {
            mapping_add(&caller->sum, mapping);
            return;
        }
    }
    g_array_append_val(callers,
                       ((struct mapping_caller){g_steal_pointer(&label), false, *mapping}));
}

// A stripped program may map other buffers through the same function, so the pool is the largest.
static void name_the_pool(GArray *callers, const struct model *model)
{
    const struct program_pool *pool = &program_by_file(model->process.executable)->pool;
    struct mapping_caller *largest = NULL;
    for (unsigned i = 0; i < callers->len && pool->name; i++) {
        struct mapping_caller *caller = &g_array_index(callers, struct mapping_caller, i);
        if (wire_mapping_owner(caller->sum.kind) == WIRE_OWNER_PROGRAM &&
            (!largest || caller->sum.mapped_bytes > largest->sum.mapped_bytes) &&
            passes_through(symbols_of_site(model->symbols, caller->sum.site), pool->functions))
            largest = caller;
    }
    if (!largest)
        return;
    g_autofree char *function = largest->label;
    largest->label = g_strdup_printf("%s: %s", pool->name, function);
    largest->is_pool = true;
}

static int by_most_resident(const void *a, const void *b)
{
    return mapping_order(&((const struct mapping_caller *)a)->sum,
                         &((const struct mapping_caller *)b)->sum);
}

static void clear_caller(void *caller)
{
    g_free(((struct mapping_caller *)caller)->label);
}

GArray *mapping_callers(const struct model *model, const GArray *mappings)
{
    GArray *callers = g_array_new(false, false, sizeof(struct mapping_caller));
    g_array_set_clear_func(callers, clear_caller);
    for (unsigned i = 0; i < mappings->len; i++)
        add_mapping(callers, model, &g_array_index(mappings, struct mapping, i));
    name_the_pool(callers, model);
    g_array_sort(callers, by_most_resident);
    return callers;
}
