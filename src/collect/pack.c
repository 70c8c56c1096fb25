#include "collect/pack.h"

#include "collect/observe.h"
#include "collect/oom_evidence.h"
#include "programs/program.h"
#include "symbols/symbols.h"
#include "trace/pack.h"

#include <string.h>

static char *default_output(const struct wire_process *process)
{
    g_autofree char *name = g_strdup(process->name);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._", '_');
    const char *visible = name + strspn(name, ".-");
    return g_strdup_printf("%s.%u.packed" WIRE_SUFFIX, *visible ? visible : "_", process->pid);
}

static void add_sealed(GBytes **table, const void *record, size_t bytes)
{
    GByteArray *records = *table ? g_bytes_unref_to_array(*table) : g_byte_array_new();
    g_autofree wire_word *sealed = g_memdup2(record, bytes);
    sealed[0] = wire_checksum(sealed, bytes);
    *table = g_byte_array_free_to_bytes(g_byte_array_prepend(records, (guint8 *)sealed, bytes));
}

// The packed trace of a running process shows it as it is now, as a report on it would.
static void add_present(struct trace_parts *parts, struct trace *trace)
{
    size_t ticks = trace->ticks.count, surveys = trace->surveys.count;
    observe_into(trace);
    if (trace->ticks.count > ticks)
        add_sealed(&parts->ticks, &trace->ticks.items[ticks], sizeof(struct wire_tick));
    if (trace->surveys.count > surveys)
        add_sealed(&parts->surveys, &trace->surveys.items[surveys], sizeof(struct wire_survey));
}

// By these a stripped module's built-in allocator is told.
static GPtrArray *list_marks(void)
{
    GPtrArray *texts = g_ptr_array_new();
    for (const struct program *const *each = known_programs; *each; each++)
        if ((*each)->own_allocator.text)
            g_ptr_array_add(texts, (char *)(*each)->own_allocator.text);
    for (const struct allocator *const *each = known_allocators; *each; each++)
        if ((*each)->marks.text)
            g_ptr_array_add(texts, (char *)(*each)->marks.text);
    return texts;
}

static void add_symbols(struct trace_parts *parts, const struct trace *trace, GPtrArray *remarks)
{
    struct symbols *symbols = symbols_new(trace);
    g_bytes_unref(parts->symbols);
    g_autoptr(GPtrArray) marks = list_marks();
    parts->symbols = symbols_save(symbols, marks);
    for (size_t i = 0; i < trace->modules.count; i++) {
        enum module_state state = symbols_module_state(symbols, i);
        if (trace->modules.items[i].path[0] == '/' &&
            (state == MODULE_CHANGED || state == MODULE_MISSING))
            g_ptr_array_add(remarks, g_strdup_printf("%s %s", trace->modules.items[i].path,
                                                     module_state_text(state)));
    }
    symbols_free(symbols);
}

// A packed file can be made again, and the one that a process wrote cannot.
static bool may_replace(const char *path, GError **error)
{
    g_autoptr(TraceFile) there = trace_file_open(path, TRACE_READ, NULL);
    return !there || (there->header.features & WIRE_FEATURE_PACKED && !trace_file_is_held(there)) ||
           trace_fail(error, TRACE_ERROR_REFUSED,
                      "%s is a process's own trace: choose another name with -o", path);
}

static bool write_pack(const struct trace_file *file, struct trace_parts *parts, bool with_events,
                       struct pack_outcome *outcome, GError **error)
{
    if (!with_events)
        parts->image->header.features &= ~WIRE_FEATURE_FULL;
    g_autoptr(TracePack) pack = trace_pack_create(outcome->path, &parts->image->header, error);
    if (!pack || (with_events && !trace_pack_copy_events(pack, file, error)) ||
        !trace_pack_add(pack, parts, TRACE_PACK_SMALL, error) ||
        !trace_file_refresh(pack->file, error) || !staged_file_replace(pack->staged, error))
        return false;
    outcome->bytes = (uint64_t)pack->file->status.st_size;
    return true;
}

static struct pack_outcome *outcome_new(const struct wire_process *process,
                                        struct pack_options options, GError **error)
{
    g_autofree char *output = options.output ? g_strdup(options.output) : default_output(process);
    if (!may_replace(output, error))
        return NULL;
    struct pack_outcome *outcome = g_new0(struct pack_outcome, 1);
    outcome->path = g_steal_pointer(&output);
    outcome->remarks = g_ptr_array_new_with_free_func(g_free);
    return outcome;
}

struct pack_outcome *pack_trace(const char *path, struct pack_options options, GError **error)
{
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_READ, error);
    g_autoptr(TraceParts) parts = file ? trace_parts_load(file, error) : NULL;
    if (!parts)
        return NULL;
    struct pack_outcome *outcome = outcome_new(&file->header.process, options, error);
    if (!outcome)
        return NULL;
    g_autoptr(Trace) trace = trace_from_parts(file, parts);
    add_present(parts, trace);
    parts->image->header.oom = oom_evidence_of(trace);
    add_symbols(parts, trace, outcome->remarks);
    if (!write_pack(file, parts, !options.without_events, outcome, error))
        g_clear_pointer(&outcome, pack_outcome_free);
    return outcome;
}

// Its snapshot is a header with no sections.
struct pack_outcome *pack_look(const struct wire_header *header, const struct trace_look *look,
                               struct pack_options options, GError **error)
{
    struct wire_header packed = *header;
    packed.features |= WIRE_FEATURE_PACKED;
    g_autoptr(GBytes) snapshot = g_bytes_new(&packed, sizeof packed);
    g_autoptr(GBytes) payload = g_bytes_new_static(look, sizeof *look);
    g_autoptr(TraceImage) image = trace_image_from_snapshot(snapshot, header->process.name, error);
    struct trace_parts parts = {.image = image, .look = payload};
    struct pack_outcome *outcome = image ? outcome_new(&header->process, options, error) : NULL;
    if (outcome && !write_pack(NULL, &parts, false, outcome, error))
        g_clear_pointer(&outcome, pack_outcome_free);
    return outcome;
}

void pack_outcome_free(struct pack_outcome *outcome)
{
    g_free(outcome->path);
    g_ptr_array_unref(outcome->remarks);
    g_free(outcome);
}
