#include "analysis/built_in.h"

#include "analysis/mappings.h"

// Naming a stack may read debug information, which a site that stays below this is not worth.
#define NOTABLE_BYTES (256.0 * 1024)

static bool is_libc(const char *module)
{
    return module && allocator_in_library(module)->is_libc;
}

// Whatever maps memory through libc's wrappers has their frames first.
static struct symbol_list past_wrappers(struct symbol_list stack)
{
    while (stack.count > 0 && is_libc(stack.items->module) &&
           (strstr(stack.items->label, "brk") || strstr(stack.items->label, "mmap64"))) {
        stack.items++;
        stack.count--;
    }
    return stack;
}

static size_t count_in_first_module(struct symbol_list stack)
{
    size_t count = 0;
    while (count < stack.count && stack.items[count].module == stack.items->module)
        count++;
    return count;
}

static bool runs_through(struct symbol_list stack, const struct allocator_marks *marks)
{
    g_autoptr(GRegex) pattern = g_regex_new(marks->functions, G_REGEX_RAW, 0, NULL);
    for (size_t i = 0, count = count_in_first_module(stack); i < count; i++)
        if (stack.items[i].function && g_regex_match(pattern, stack.items[i].label, 0, NULL))
            return true;
    return false;
}

// Keeps the best match: by a function's name, else the first by the module's text.
static void try_marks(struct built_in *best, const struct model *model, struct symbol_list stack,
                      const struct allocator_marks *marks, const struct program *program)
{
    if (!marks->name || best->is_certain)
        return;
    bool is_certain = runs_through(stack, marks);
    if (is_certain || (!best->marks && !stack.items->function &&
                       symbols_module_has_text(model->symbols,
                                               wire_frame_module(stack.items->frame), marks->text)))
        *best = (struct built_in){marks, stack.items->module, program, false, is_certain};
}

// Of libc's functions, only its allocator keeps private memory that is no stack.
static struct built_in identify_libc(struct symbol_list stack, const struct program *program)
{
    size_t user = 0;
    while (user < stack.count - 1 && is_libc(stack.items[user].module))
        user++;
    const char *module = is_libc(stack.items[user].module) ? NULL : stack.items[user].module;
    return (struct built_in){&allocator_in_library(stack.items->module)->marks, module, program,
                             true, true};
}

static struct built_in identify(const struct model *model, size_t site)
{
    const struct program *program = program_by_file(model->process.executable);
    struct symbol_list stack = past_wrappers(symbols_of_site(model->symbols, site));
    struct built_in best = {0};
    if (stack.count == 0 || !stack.items->module)
        return best;
    if (is_libc(stack.items->module))
        return identify_libc(stack, program);
    for (const struct program *const *each = known_programs; *each; each++)
        try_marks(&best, model, stack, &(*each)->own_allocator, *each);
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if (!(*each)->is_libc)
            try_marks(&best, model, stack, &(*each)->marks, program);
    return best;
}

struct built_in *built_in_by_site(const struct model *model, const struct ledger *ledgers,
                                  size_t count)
{
    struct built_in *by_site = g_new0(struct built_in, model->sites.count + 1);
    bool *is_known = g_new0(bool, model->sites.count + 1);
    for (const struct ledger *ledger = ledgers; ledger < ledgers + count; ledger++)
        for (size_t i = 0; i < ledger->survey->mappings.count; i++) {
            const struct model_mapping_sum *sum = &ledger->survey->mappings.items[i];
            if (sum->kind != WIRE_MAPPING_PRIVATE || sum->resident_bytes < NOTABLE_BYTES ||
                is_known[sum->site])
                continue;
            is_known[sum->site] = true;
            by_site[sum->site] = identify(model, sum->site);
        }
    g_free(is_known);
    return by_site;
}

// A survey lists only the largest sites. If most of those are an allocator's, so may the rest be.
struct built_in_use built_in_at(const struct built_in *by_site, const struct ledger *ledger)
{
    struct built_in_use use = {0};
    g_autoptr(GArray) mappings = mappings_at(ledger);
    double unlisted = 0, others = 0, doubtful = 0;
    for (unsigned i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        const struct built_in *built_in = &by_site[mapping->site];
        if (mapping->kind != WIRE_MAPPING_PRIVATE)
            continue;
        if (!built_in->marks) {
            *(mapping->site == MODEL_UNKNOWN_SITE ? &unlisted : &others) +=
                mapping->resident_bytes.value;
            continue;
        }
        if (!use.largest.marks)
            use = (struct built_in_use){.largest = *built_in, .site = mapping->site};
        use.bytes = figure_sum(use.bytes, mapping->resident_bytes);
        doubtful += built_in->is_certain ? 0 : mapping->resident_bytes.value;
    }
    double rest = use.bytes.value > others ? unlisted : 0;
    use.bytes.value += rest;
    use.bytes.error = fmin(use.bytes.error + doubtful + rest, use.bytes.value);
    return use;
}
