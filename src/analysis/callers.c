#include "analysis/callers.h"

// Naming a stack may read debug information, so the long tail of small sites goes unnamed.
enum { NAMED_SITES = 512 };

static const char NO_STACK[] = "(no stack)", OLDER[] = "(before the attach)";

static bool is_standard_library(const char *label)
{
    static const char *const prefixes[] = {"std::",   "__gnu_cxx::", "operator new",
                                           "alloc::", "<alloc::",    "__rust_",
                                           "__rdl_",  "libstdc++.",  "libc.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(label, prefixes[i]))
            return true;
    return false;
}

static bool is_a_programs_wrapper(const char *label)
{
    for (const struct program *const *program = known_programs; *program; program++)
        if (program_names((*program)->wrappers, label))
            return true;
    return false;
}

bool callers_is_wrapper(const char *label)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern, g_regex_new("([mc]alloc|realloc|memalign|strn?dup|memdup)[^:+]*$"
                                  "|alloc(0|_root|_aligned|_large)?$"
                                  "|(^|::)allocate(aligned|block|newblock|fallback|impl|heapbuf)?$",
                                  G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    return is_standard_library(label) || is_a_programs_wrapper(label) ||
           g_regex_match(pattern, label, 0, NULL);
}

static size_t namespace_length(const char *label)
{
    const char *end = strstr(label, "::");
    return end ? (size_t)(end - label) + 2 : 0;
}

// A frame that every stack of its kind has: a thread's plumbing, or a bridge between languages.
static bool is_scaffolding(const char *label)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern,
            g_regex_new("(^|::)(main|_start|operator\\(\\)|(BG)?Thread(Body|Main|Proc|Func|Entry)?"
                        "|\\w*Thread(Wrapper|Start)|\\w*spawn_thread|thread_(main|start|entry)"
                        "|(do_)?handle_(one_)?connection)$"
                        "|^runtime\\.(asm)?cgocall|^ffi_call",
                        G_REGEX_RAW, 0, NULL));
    return g_regex_match(pattern, label, 0, NULL);
}

static bool is_in_libc(const struct symbol *symbol)
{
    return symbol->module && allocator_in_library(symbol->module)->is_libc;
}

// The frames that lie inside the thread's start routine. A whole stack of a later thread ends in
// libc, and that of the first in the program's _start, which leaves main to be told by its name.
static size_t count_inside_start_routine(struct symbol_list stack)
{
    size_t count = stack.count;
    if (!is_in_libc(&stack.items[count - 1]))
        return count;
    while (count > 0 && (is_in_libc(&stack.items[count - 1]) ||
                         is_standard_library(stack.items[count - 1].label)))
        count--;
    return count - (count > 0);
}

// In C++, the first frame outside the caller's namespace says most: it is where the program called
// the library. Failing that, the outermost one inside it. In C, the next frame with a name.
static const char *find_via(struct symbol_list stack, size_t caller)
{
    const char *label = stack.items[caller].label, *next = NULL;
    size_t length = namespace_length(label), count = count_inside_start_routine(stack);
    for (size_t i = caller + 1; i < count; i++) {
        const struct symbol *symbol = &stack.items[i];
        if (!symbol->function || symbol->label == label || is_in_libc(symbol) ||
            callers_is_wrapper(symbol->label) || is_scaffolding(symbol->label))
            continue;
        if (length == 0 || strncmp(symbol->label, label, length) != 0)
            return symbol->label;
        next = symbol->label;
    }
    return next;
}

// A stripped program names only what it exports. A static function is better known by the exported
// one just above it than by its address.
static size_t nearest_named(struct symbol_list stack, size_t caller)
{
    for (size_t i = caller;
         i < MIN(caller + 3, stack.count) && stack.items[i].module == stack.items[caller].module;
         i++)
        if (stack.items[i].function && !g_str_equal(stack.items[i].label, "_start"))
            return i;
    return caller;
}

// In a stripped program, the inner half of a wrapper has no name.
static bool hands_on(struct symbol_list stack, size_t i)
{
    return callers_is_wrapper(stack.items[i].label) ||
           (!stack.items[i].function && i + 1 < stack.count &&
            is_a_programs_wrapper(stack.items[i + 1].label));
}

// Past a wrapper there may be only the bridge from another language, where the walk ends.
static struct attribution attribute(struct symbol_list stack)
{
    if (stack.count == 0)
        return (struct attribution){.caller = NO_STACK};
    size_t caller = 0;
    while (caller < stack.count && hands_on(stack, caller))
        caller++;
    if (caller == stack.count)
        caller = 0;
    else if (caller > 0 && caller == stack.count - 1 && is_scaffolding(stack.items[caller].label))
        caller--;
    const char *through = caller > 0 ? stack.items[caller - 1].label : NULL;
    caller = nearest_named(stack, caller);
    return (struct attribution){
        .caller = stack.items[caller].label,
        .through = through,
        .via = find_via(stack, caller),
    };
}

struct attribution callers_attribute(struct symbols *symbols, size_t site)
{
    if (symbols_site_is_older(symbols, site))
        return (struct attribution){.caller = OLDER};
    return attribute(symbols_of_site(symbols, site));
}

struct attribution callers_attribute_kernel_call(const struct model *model, size_t site)
{
    struct symbol_list stack = symbols_of_site(model->symbols, site);
    while (stack.count > 1 &&
           (is_in_libc(stack.items) || g_strcmp0(stack.items->module, model->backend.path) == 0)) {
        stack.items++;
        stack.count--;
    }
    return attribute(stack);
}

struct subsystem_match callers_subsystem(const struct model *model, size_t site)
{
    struct symbol_list stack = symbols_of_site(model->symbols, site);
    const struct subsystem *subsystem = program_by_file(model->process.executable)->subsystems;
    for (; subsystem && subsystem->name && stack.count; subsystem++) {
        if (subsystem->innermost && !g_str_has_prefix(stack.items[0].label, subsystem->innermost))
            continue;
        for (size_t i = 0; i < stack.count; i++)
            if (program_names(subsystem->functions, stack.items[i].label))
                return (struct subsystem_match){subsystem, stack.items[i].label};
    }
    return (struct subsystem_match){NULL, attribute(stack).caller};
}

static void add_usage(struct site_usage *sum, const struct site_usage *usage)
{
    sum->samples += usage->samples;
    sum->allocated_bytes = figure_sum(sum->allocated_bytes, usage->allocated_bytes);
    sum->live_bytes = figure_sum(sum->live_bytes, usage->live_bytes);
    sum->peak_live_bytes = figure_sum(sum->peak_live_bytes, usage->peak_live_bytes);
    sum->bytes_at_start = figure_sum(sum->bytes_at_start, usage->bytes_at_start);
    sum->bytes_at_peak = figure_sum(sum->bytes_at_peak, usage->bytes_at_peak);
    sum->bytes_at_end = figure_sum(sum->bytes_at_end, usage->bytes_at_end);
    sum->allocated_blocks += usage->allocated_blocks;
    sum->owned.blocks += usage->owned.blocks;
    sum->owned.bytes += usage->owned.bytes;
    sum->owned.requested_bytes += usage->owned.requested_bytes;
    sum->live_blocks += usage->live_blocks;
    sum->requested_bytes += usage->requested_bytes;
    sum->freed_bytes += usage->freed_bytes;
    sum->freed_elsewhere_bytes += usage->freed_elsewhere_bytes;
    sum->min_requested_bytes = MIN(sum->min_requested_bytes, usage->min_requested_bytes);
    sum->max_requested_bytes = MAX(sum->max_requested_bytes, usage->max_requested_bytes);
    sum->first_time_ns = MIN(sum->first_time_ns, usage->first_time_ns);
    sum->last_time_ns = MAX(sum->last_time_ns, usage->last_time_ns);
    for (unsigned i = 0; i < WIRE_LIFETIME_DECADES; i++)
        sum->freed_blocks[i] += usage->freed_blocks[i];
}

static double weight_of(const struct site_usage *usage)
{
    return figure_is_observed(usage->bytes_at_peak) ? usage->bytes_at_peak.value
                                                    : usage->peak_live_bytes.value;
}

static int descending(double a, double b)
{
    return (a < b) - (a > b);
}

static int by_weight(const void *a, const void *b)
{
    const struct site_usage *first = &((const struct caller *)a)->usage;
    const struct site_usage *second = &((const struct caller *)b)->usage;
    int order = descending(weight_of(first), weight_of(second));
    return order ? order : descending(first->peak_live_bytes.value, second->peak_live_bytes.value);
}

static int by_route_bytes(const void *a, const void *b)
{
    return descending(((const struct route *)a)->bytes, ((const struct route *)b)->bytes);
}

static struct caller *find_caller(struct sites *sites, const char *label)
{
    for (size_t i = 0; i < sites->caller_count; i++)
        if (sites->callers[i].label == label)
            return &sites->callers[i];
    return NULL;
}

static void find_routes(struct caller *caller, const struct sites *sites,
                        const struct attribution *attributions)
{
    g_autoptr(GArray) routes = g_array_new(false, false, sizeof(struct route));
    for (size_t i = 0; i < sites->count; i++) {
        if (sites->items[i].caller != caller)
            continue;
        unsigned at = 0;
        while (at < routes->len &&
               g_array_index(routes, struct route, at).label != attributions[i].via)
            at++;
        if (at == routes->len)
            g_array_append_val(routes, ((struct route){attributions[i].via, 0}));
        g_array_index(routes, struct route, at).bytes += weight_of(&sites->items[i].usage);
    }
    g_array_sort(routes, by_route_bytes);
    caller->route_count = MIN(routes->len, G_N_ELEMENTS(caller->routes));
    memcpy(caller->routes, routes->data, caller->route_count * sizeof(struct route));
}

static bool matters(const struct site *site, size_t rank)
{
    return rank < NAMED_SITES || site->usage.bytes_at_peak.value > 0 ||
           site->usage.bytes_at_end.value > 0;
}

void callers_group(struct symbols *symbols, struct sites *sites)
{
    struct attribution *attributions = g_new0(struct attribution, sites->count + 1);
    sites->callers = g_new0(struct caller, sites->count + 1);
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        if (!matters(site, i))
            continue;
        attributions[i] = callers_attribute(symbols, site->index);
        struct caller *caller = find_caller(sites, attributions[i].caller);
        if (caller)
            add_usage(&caller->usage, &site->usage);
        else
            sites->callers[sites->caller_count++] = (struct caller){
                .label = attributions[i].caller,
                .through = attributions[i].through,
                .usage = site->usage,
            };
    }
    qsort(sites->callers, sites->caller_count, sizeof *sites->callers, by_weight);
    for (size_t i = 0; i < sites->count; i++)
        sites->items[i].caller = find_caller(sites, attributions[i].caller);
    for (size_t i = 0; i < sites->caller_count; i++)
        find_routes(&sites->callers[i], sites, attributions);
    g_free(attributions);
}
