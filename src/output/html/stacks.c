#include "output/html/stacks.h"

#include "analysis/site_measure.h"
#include "output/html/page.h"

#include <string.h>

// The costs are about what each thing adds to the page.
enum { BUDGET_BYTES = 1200000, NODE_BYTES = 11, FRAME_BYTES = 24, SITE_BYTES = 100 };
enum { MAX_STRING_BYTES = 400 };

// The three lists refer to each other by number, from 1; 0 is "none".
struct tree {
    json_object *strings;
    json_object *frames; // flat, in fives: label, function, file, module, line
    json_object *nodes;  // flat, in twos: parent, frame
    GHashTable *string_numbers, *frame_numbers, *node_numbers;
    size_t bytes;
};

static unsigned string_number(struct tree *tree, const char *text)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(tree->string_numbers, text));
    if (number || !text)
        return number;
    bool too_long = strlen(text) > MAX_STRING_BYTES;
    g_autofree char *cut = g_strdup_printf("%.*s%s", MAX_STRING_BYTES, text, too_long ? "..." : "");
    page_put_text(tree->strings, NULL, cut);
    number = json_object_array_length(tree->strings);
    tree->bytes +=
        strlen(json_object_get_string(json_object_array_get_idx(tree->strings, number - 1)));
    g_hash_table_insert(tree->string_numbers, (char *)text, GUINT_TO_POINTER(number));
    return number;
}

// The number of a record in a flat list, to which it is added if it is new.
static unsigned record_number(json_object *list, GHashTable *numbers, const unsigned *fields,
                              size_t count)
{
    g_autoptr(GBytes) key = g_bytes_new(fields, count * sizeof *fields);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    if (number)
        return number;
    for (size_t i = 0; i < count; i++)
        json_put_count(list, NULL, fields[i]);
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    return number;
}

static unsigned innermost_node(struct tree *tree, struct symbol_list stack)
{
    unsigned node = 0;
    for (size_t i = stack.count; i-- > 0;) {
        const struct symbol *symbol = &stack.items[i];
        unsigned frame[5] = {[4] = symbol->line};
        const char *texts[] = {symbol->label, symbol->function, symbol->file, symbol->module};
        for (size_t field = 0; field < G_N_ELEMENTS(texts); field++)
            frame[field] = string_number(tree, texts[field]);
        unsigned link[] = {node, record_number(tree->frames, tree->frame_numbers, frame, 5)};
        node = record_number(tree->nodes, tree->node_numbers, link, 2);
    }
    return node;
}

static bool is_full(const struct tree *tree)
{
    return tree->bytes + (size_t)NODE_BYTES * g_hash_table_size(tree->node_numbers) +
               (size_t)FRAME_BYTES * g_hash_table_size(tree->frame_numbers) >
           BUDGET_BYTES;
}

struct ranked_site {
    const struct site *site;
    double share; // the largest that it has, by any measure
};

static int by_share(const void *left, const void *right)
{
    const struct ranked_site *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

static GArray *rank(const struct sites *sites)
{
    GArray *ranked = g_array_new(false, true, sizeof(struct ranked_site));
    g_array_set_size(ranked, sites->count);
    for (size_t m = 0; m < SITE_MEASURES; m++) {
        double total = 1;
        for (size_t i = 0; i < sites->count; i++)
            total += figure_or_zero(site_measure_of(&site_measures[m], &sites->items[i].usage));
        for (size_t i = 0; i < sites->count; i++) {
            struct ranked_site *entry = &g_array_index(ranked, struct ranked_site, i);
            entry->site = &sites->items[i];
            struct figure bytes = site_measure_of(&site_measures[m], &entry->site->usage);
            entry->share = fmax(entry->share, figure_or_zero(bytes) / total);
        }
    }
    g_array_sort(ranked, by_share);
    return ranked;
}

// Each is [node, whether it was cut short, a figure for each measure].
static void put_sites(json_object *stacks, struct tree *tree, const struct analysis *analysis)
{
    g_autoptr(GArray) ranked = rank(&analysis->sites);
    json_object *sites = json_put_array(stacks, "sites");
    size_t i = 0;
    for (; i < ranked->len && !is_full(tree); i++) {
        const struct site *site = g_array_index(ranked, struct ranked_site, i).site;
        json_object *entry = json_put_array(sites, NULL);
        json_put_count(
            entry, NULL,
            innermost_node(tree, symbols_of_site(analysis->model->symbols, site->index)));
        json_put_count(entry, NULL, site->cut_short);
        for (size_t m = 0; m < SITE_MEASURES; m++)
            page_put_figure(entry, NULL, site_measure_of(&site_measures[m], &site->usage));
        tree->bytes += SITE_BYTES;
    }
    json_put_count(stacks, "smaller_count", ranked->len - i);
    json_object *smaller = json_put_array(stacks, "smaller");
    for (size_t m = 0; m < SITE_MEASURES; m++) {
        struct figure sum = figure_exact(0);
        for (size_t rest = i; rest < ranked->len; rest++) {
            const struct site *site = g_array_index(ranked, struct ranked_site, rest).site;
            sum = figure_sum(sum, site_measure_of(&site_measures[m], &site->usage));
        }
        page_put_figure(smaller, NULL, sum);
    }
}

static GHashTable *new_record_numbers(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

void html_put_stacks(json_object *root, const struct analysis *analysis)
{
    json_object *stacks = json_put_object(root, "stacks");
    json_object *measures = json_put_array(stacks, "measures");
    for (size_t m = 0; m < SITE_MEASURES; m++) {
        json_object *measure = json_put_object(measures, NULL);
        json_put_text(measure, "title", site_measures[m].title);
        json_put_text(measure, "meaning", site_measures[m].meaning);
    }
    g_autoptr(GHashTable) string_numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) frame_numbers = new_record_numbers();
    g_autoptr(GHashTable) node_numbers = new_record_numbers();
    struct tree tree = {
        .string_numbers = string_numbers,
        .frame_numbers = frame_numbers,
        .node_numbers = node_numbers,
    };
    tree.strings = json_put_array(stacks, "strings");
    tree.frames = json_put_array(stacks, "frames");
    tree.nodes = json_put_array(stacks, "nodes");
    put_sites(stacks, &tree, analysis);
}
