#include "cli.h"
#include "verbs.h"

#include "collect/locate.h"
#include "collect/observe.h"
#include "symbols/symbols.h"
#include "trace/pack.h"
#include "words/units.h"

#include <signal.h>
#include <string.h>

static char *output;
static gboolean no_events;

static const GOptionEntry OPTIONS[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write this file (default: NAME.PID.packed.mtrace, here)", "FILE"},
    {"no-events", 0, 0, G_OPTION_ARG_NONE, &no_events,
     "Leave out a full trace's events, which only replay needs", NULL},
    {0},
};

static const struct cli_syntax SYNTAX = {
    .arguments = "[TRACE|PID]",
    .summary = "Makes one small compressed file of a trace, with its symbols resolved. Every verb\n"
               "reads it on another machine, without the binaries. Default: the newest trace.",
    .examples = "  malltrace pack $(pidof mariadbd) -o ticket-1234.mtrace",
    .options = OPTIONS,
    .most = 1,
};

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

static void add_symbols(struct trace_parts *parts, const struct trace *trace)
{
    struct symbols *symbols = symbols_new(trace);
    g_bytes_unref(parts->symbols);
    parts->symbols = symbols_save(symbols);
    for (size_t i = 0; i < trace->modules.count; i++) {
        enum module_state state = symbols_module_state(symbols, i);
        if (trace->modules.items[i].path[0] == '/' &&
            (state == MODULE_CHANGED || state == MODULE_MISSING))
            cli_note("%s %s", trace->modules.items[i].path, module_state_text(state));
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

static bool write_pack(const struct trace_file *file, struct trace_parts *parts, GError **error)
{
    if (no_events)
        parts->image->header.features &= ~WIRE_FEATURE_FULL;
    g_autoptr(TracePack) pack = trace_pack_create(output, &parts->image->header, error);
    if (!pack || !(no_events || trace_pack_copy_events(pack, file, error)) ||
        !trace_pack_add(pack, parts, TRACE_PACK_SMALL, error) ||
        !trace_file_refresh(pack->file, error) || !staged_file_replace(pack->staged, error))
        return false;
    cli_note("packed %s into %s (%s)", file->path, output, BYTES(pack->file->status.st_size));
    return true;
}

int verb_pack(int argc, char **argv)
{
    cli_parse(&SYNTAX, &argc, &argv);
    (void)signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = locate_trace(argv[0], &error);
    g_autoptr(TraceFile) file = path ? trace_file_open(path, TRACE_READ, &error) : NULL;
    g_autoptr(TraceParts) parts = file ? trace_parts_load(file, &error) : NULL;
    if (!parts)
        return cli_error(error);
    if (!output)
        output = default_output(&file->header.process);
    if (!may_replace(output, &error))
        return cli_error(error);

    g_autoptr(Trace) trace = trace_from_parts(file, parts);
    add_present(parts, trace);
    add_symbols(parts, trace);
    if (!write_pack(file, parts, &error))
        return cli_error(error);
    cli_next("report", output);
    return CLI_OK;
}
