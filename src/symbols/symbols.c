#include "symbols/symbols.h"

#include "symbols/function_name.h"
#include "symbols/module_list.h"
#include "symbols/saved_symbols.h"

#include <inttypes.h>
#include <string.h>

// Past this, a site's frames bring no inlined symbols: a damaged trace could ask for any number.
enum { SITE_SYMBOLS_BUDGET = 3 * WIRE_MAX_FRAMES };

struct site {
    uint32_t first_frame, frame_count;
    GArray *symbols; // NULL until asked for
};

struct symbols {
    GStringChunk *strings;
    struct module_list list;
    GHashTable *by_frame; // wire_frame -> GArray of struct symbol
    GArray *sites, *frames;
    bool packed, attached;
};

static const char *intern(struct symbols *symbols, char *owned)
{
    const char *kept = g_string_chunk_insert_const(symbols->strings, owned);
    g_free(owned);
    return kept;
}

enum module_state symbols_module_state(struct symbols *symbols, size_t module)
{
    const struct module *found = module_list_open(&symbols->list, module);
    return found ? found->state : MODULE_MISSING;
}

bool symbols_site_is_older(const struct symbols *symbols, size_t site)
{
    return symbols->attached && site == WIRE_OLDER_SITE;
}

static wire_frame frame_of_texts(size_t module)
{
    return wire_frame_make((unsigned)module, SAVED_TEXTS_ADDRESS);
}

bool symbols_module_has_text(struct symbols *symbols, size_t module, const char *text)
{
    const GArray *saved =
        g_hash_table_lookup(symbols->by_frame, &(wire_frame){frame_of_texts(module)});
    for (size_t i = 0; saved && i < saved->len; i++)
        if (g_str_equal(g_array_index(saved, struct symbol, i).label, text))
            return true;
    const struct module *found = module_list_open(&symbols->list, module);
    return found && found->binary && binary_has_text(found->binary, text);
}

static char *offset_label(const struct module *module, wire_frame frame)
{
    if (!module)
        return g_strdup_printf("0x%" PRIx64, wire_frame_address(frame));
    const char *slash = strrchr(module->path, '/');
    return g_strdup_printf("%s+0x%" PRIx64, slash ? slash + 1 : module->path,
                           wire_frame_address(frame));
}

static char *path_of(const struct source_place *place)
{
    if (!place->directory || g_path_is_absolute(place->file) ||
        g_str_has_prefix(place->file, place->directory))
        return g_strdup(place->file);
    return g_build_filename(place->directory, place->file, NULL);
}

static struct symbol symbol_at(struct symbols *symbols, const struct module *module,
                               wire_frame frame, const struct source_place *place)
{
    struct symbol symbol = {.frame = frame, .module = module ? module->path : NULL};
    if (place->name && *place->name) {
        symbol.function = intern(symbols, function_name_full(place->name));
        symbol.label = intern(symbols, function_name_short(place->name));
    } else {
        symbol.label = intern(symbols, offset_label(module, frame));
    }
    if (place->file) {
        symbol.file = intern(symbols, path_of(place));
        symbol.line = place->line;
    }
    return symbol;
}

static GArray *new_chain(struct symbols *symbols, wire_frame frame)
{
    GArray *chain = g_array_new(false, false, sizeof(struct symbol));
    wire_frame *key = g_new(wire_frame, 1);
    *key = frame;
    g_hash_table_insert(symbols->by_frame, key, chain);
    return chain;
}

static GArray *resolve(struct symbols *symbols, wire_frame frame)
{
    struct source_place places[MAX_INLINE_DEPTH] = {0};
    size_t count = 1;
    const struct module *module = module_list_open(&symbols->list, wire_frame_module(frame));
    // A return address may lie on the next line or, after a call that never returns, in the next
    // function. The byte before it is part of the call.
    if (module && module->binary)
        count = binary_find(module->binary, wire_frame_address(frame) - 1, places);

    GArray *chain = new_chain(symbols, frame);
    for (size_t i = 0; i < count; i++) {
        struct symbol symbol = symbol_at(symbols, module, frame, &places[i]);
        symbol.inlined = i + 1 < count;
        g_array_append_val(chain, symbol);
    }
    return chain;
}

static struct symbol_list list_of(const GArray *array)
{
    return (struct symbol_list){(const void *)array->data, array->len};
}

struct symbol_list symbols_of_frame(struct symbols *symbols, wire_frame frame)
{
    const GArray *chain = g_hash_table_lookup(symbols->by_frame, &frame);
    return list_of(chain ? chain : resolve(symbols, frame));
}

// On glibc, C++'s operators are libstdc++'s, and reach the shim through malloc and free.
static bool is_entry_point(const struct symbol *symbol)
{
    return g_str_has_prefix(symbol->label, "operator new") ||
           g_str_has_prefix(symbol->label, "operator delete");
}

static GArray *resolve_site(struct symbols *symbols, const struct site *site)
{
    GArray *stack = g_array_sized_new(false, false, sizeof(struct symbol), site->frame_count);
    for (size_t i = 0; i < site->frame_count; i++) {
        wire_frame frame = g_array_index(symbols->frames, wire_frame, site->first_frame + i);
        struct symbol_list chain = symbols_of_frame(symbols, frame);
        size_t first = stack->len + chain.count > SITE_SYMBOLS_BUDGET ? chain.count - 1 : 0;
        g_array_append_vals(stack, chain.items + first, chain.count - first);
    }
    while (stack->len > 1 && is_entry_point(&g_array_index(stack, struct symbol, 0)))
        g_array_remove_index(stack, 0);
    return stack;
}

struct symbol_list symbols_of_site(struct symbols *symbols, size_t site)
{
    if (site >= symbols->sites->len)
        return (struct symbol_list){0};
    struct site *found = &g_array_index(symbols->sites, struct site, site);
    if (!found->symbols)
        found->symbols = resolve_site(symbols, found);
    return list_of(found->symbols);
}

static int by_frame_value(const void *left, const void *right)
{
    wire_frame a = *(const wire_frame *)left, b = *(const wire_frame *)right;
    return (a > b) - (a < b);
}

static void save_texts(struct symbols *symbols, size_t module, const GPtrArray *texts, GArray *all)
{
    for (size_t i = 0; texts && i < texts->len; i++)
        if (symbols_module_has_text(symbols, module, texts->pdata[i]))
            g_array_append_val(
                all, ((struct symbol){.label = texts->pdata[i], .frame = frame_of_texts(module)}));
}

static int by_frame_of_symbol(const void *left, const void *right)
{
    return by_frame_value(&((const struct symbol *)left)->frame,
                          &((const struct symbol *)right)->frame);
}

GBytes *symbols_save(struct symbols *symbols, const GPtrArray *texts)
{
    g_autoptr(GArray) frames = g_array_copy(symbols->frames);
    g_array_sort(frames, by_frame_value);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct symbol));
    for (size_t i = 0; i < frames->len; i++) {
        const wire_frame *frame = &g_array_index(frames, wire_frame, i);
        if (i > 0 && frame[0] == frame[-1])
            continue;
        struct symbol_list chain = symbols_of_frame(symbols, *frame);
        g_array_append_vals(all, chain.items, chain.count);
    }
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(uint8_t));
    for (size_t i = 0; i < symbols->list.modules->len; i++) {
        uint8_t state = symbols_module_state(symbols, i);
        g_array_append_val(states, state);
        if (state == MODULE_STRIPPED)
            save_texts(symbols, i, texts, all);
    }
    g_array_sort(all, by_frame_of_symbol); // stable, so a frame's symbols keep their order
    return saved_symbols_encode((struct saved_symbols){all, states});
}

// With damaged bytes, the trace is as good as one that was never packed.
static void restore(struct symbols *symbols, GBytes *bytes)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct symbol));
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(uint8_t));
    if (!saved_symbols_decode(bytes, symbols->strings, (struct saved_symbols){all, states}))
        return;
    for (size_t i = 0; i < MIN(states->len, symbols->list.modules->len); i++) {
        module_list_at(&symbols->list, i)->opened = true;
        module_list_at(&symbols->list, i)->state = g_array_index(states, uint8_t, i);
    }
    GArray *chain = NULL;
    for (size_t i = 0; i < all->len; i++) {
        struct symbol *symbol = &g_array_index(all, struct symbol, i);
        const struct module *module =
            module_list_at(&symbols->list, wire_frame_module(symbol->frame));
        symbol->module = module ? module->path : NULL;
        if (!chain)
            chain = new_chain(symbols, symbol->frame);
        g_array_append_val(chain, *symbol);
        if (!symbol->inlined)
            chain = NULL;
    }
}

static gboolean lies_beyond_the_modules(void *frame, G_GNUC_UNUSED void *chain, void *list)
{
    return !module_list_at(list, wire_frame_module(*(const wire_frame *)frame));
}

static void follow_modules(struct symbols *symbols, const struct trace *trace)
{
    if (symbols->packed || trace->symbols || !module_list_leads_to(&symbols->list, trace))
        g_array_set_size(symbols->list.modules, 0);
    g_hash_table_foreach_remove(symbols->by_frame, lies_beyond_the_modules, &symbols->list);
    module_list_extend(&symbols->list, trace, symbols->strings);
}

void symbols_follow(struct symbols *symbols, const struct trace *trace)
{
    follow_modules(symbols, trace);
    g_array_set_size(symbols->frames, 0);
    g_array_append_vals(symbols->frames, trace->frames.items, trace->frames.count);
    g_array_set_size(symbols->sites, 0);
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct wire_site *wire = &trace->sites.items[i];
        struct site site = {wire->first_frame, wire->frame_count, NULL};
        g_array_append_val(symbols->sites, site);
    }
    symbols->attached = trace->header.attachment.age_ns > 0;
    symbols->packed = trace->symbols != NULL;
    if (trace->symbols)
        restore(symbols, trace->symbols);
}

static void clear_site(void *site)
{
    g_clear_pointer(&((struct site *)site)->symbols, g_array_unref);
}

struct symbols *symbols_new(const struct trace *trace)
{
    struct symbols *symbols = g_new0(struct symbols, 1);
    symbols->strings = g_string_chunk_new(1 << 16);
    module_list_init(&symbols->list);
    symbols->by_frame =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    symbols->frames = g_array_new(false, false, sizeof(wire_frame));
    symbols->sites = g_array_new(false, false, sizeof(struct site));
    g_array_set_clear_func(symbols->sites, clear_site);
    symbols_follow(symbols, trace);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    g_array_unref(symbols->sites);
    g_array_unref(symbols->frames);
    g_hash_table_unref(symbols->by_frame);
    module_list_clear(&symbols->list);
    g_string_chunk_free(symbols->strings);
    g_free(symbols);
}
