#include "output/export/csv.h"

#include "analysis/site_measure.h"
#include "output/text/terminal.h"

#include <inttypes.h>
#include <string.h>

struct csv {
    FILE *out;
    bool in_row;
};

static FILE *next_cell(struct csv *csv)
{
    if (csv->in_row)
        fputc(',', csv->out);
    csv->in_row = true;
    return csv->out;
}

static void end_row(struct csv *csv)
{
    fputs("\r\n", csv->out);
    csv->in_row = false;
}

static bool starts_a_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

static void put_text(struct csv *csv, const char *text)
{
    g_autofree char *printable = terminal_escape(text ? text : "");
    FILE *out = next_cell(csv);
    fputc('"', out);
    for (const char *at = printable; *at; at++) {
        // Where lists are separated by semicolons, a spreadsheet starts a cell at each one.
        if ((at == printable || at[-1] == ';') && starts_a_formula(at))
            fputc('\'', out);
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void put_count(struct csv *csv, uint64_t count)
{
    fprintf(next_cell(csv), "%" PRIu64, count);
}

static void put_whole(struct csv *csv, double value)
{
    FILE *out = next_cell(csv);
    if (isfinite(value))
        fprintf(out, "%.0f", value);
}

static void put_figure(struct csv *csv, struct figure figure)
{
    put_whole(csv, figure.value);
    put_whole(csv, figure_is_observed(figure) ? ceil(figure.error) : NAN);
}

static void put_figure_heading(struct csv *csv, const char *name, const char *unit)
{
    fprintf(next_cell(csv), "%s%s,%s%s_error", name, unit, name, unit);
}

// The last bucket of a histogram has no upper end.
static void put_limit(struct csv *csv, uint64_t limit)
{
    put_whole(csv, limit == UINT64_MAX ? NAN : (double)limit);
}

static void put_stack(struct csv *csv, struct symbol_list stack)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < stack.count; i++)
        g_string_append_printf(text, "%s%s", i ? " < " : "", stack.items[i].label);
    put_text(csv, text->str);
}

static void write_sites(struct csv *csv, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    fputs("function,file,line,module", next_cell(csv));
    for (size_t m = 0; m < SITE_MEASURES; m++)
        put_figure_heading(csv, site_measures[m].field, "");
    fputs("allocated_blocks,min_requested_bytes,max_requested_bytes,"
          "freed_elsewhere_bytes,samples,stack",
          next_cell(csv));
    end_row(csv);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const struct site *site = &analysis->sites.items[i];
        struct symbol_list stack = symbols_of_site(analysis->model->symbols, site->index);
        struct symbol first = stack.count ? stack.items[0] : (struct symbol){0};
        put_text(csv, first.function ? first.function : first.label);
        put_text(csv, first.file);
        put_whole(csv, first.line ? (double)first.line : NAN);
        put_text(csv, first.module);
        for (size_t m = 0; m < SITE_MEASURES; m++)
            put_figure(csv, site_measure_of(&site_measures[m], &site->usage));
        put_whole(csv, site->usage.allocated_blocks);
        put_count(csv, site->usage.min_requested_bytes);
        put_count(csv, site->usage.max_requested_bytes);
        put_whole(csv, site->usage.freed_elsewhere_bytes);
        put_count(csv, site->usage.samples);
        put_stack(csv, stack);
        end_row(csv);
    }
}

static void write_timeline(struct csv *csv, const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    fputs("time_ns,rss_bytes,vsz_bytes,threads,live_bytes,allocations,"
          "allocated_bytes,madvise_calls,madvise_bytes,readvised_bytes,"
          "user_ns,system_ns,minor_faults",
          next_cell(csv));
    end_row(csv);
    double heap = analysis->totals.observed ? 1 : NAN;
    double kernel = analysis->kernel.not_observed ? NAN : 1;
    for (size_t i = 0; i < analysis->timeline.count; i++) {
        const struct model_tick *tick = &analysis->timeline.ticks[i];
        double status = tick->has_rss ? 1 : NAN;
        put_count(csv, tick->time_ns);
        put_whole(csv, status * tick->rss_bytes);
        put_whole(csv, status * tick->vsz_bytes);
        put_whole(csv, status * tick->threads);
        put_whole(csv, heap * tick->live_bytes);
        put_whole(csv, heap * tick->allocations);
        put_whole(csv, heap * tick->allocated_bytes);
        put_whole(csv, kernel * tick->madvise_calls);
        put_whole(csv, kernel * tick->madvise_bytes);
        put_whole(csv, analysis->kernel.readvised_known ? kernel * tick->readvised_bytes : NAN);
        put_count(csv, tick->user_ns);
        put_count(csv, tick->system_ns);
        put_count(csv, tick->minor_faults);
        end_row(csv);
    }
}

static void write_ledger(struct csv *csv, const struct report *report)
{
    fputs("time_ns,rss_bytes", next_cell(csv));
    for (size_t row = 0; row < LEDGER_ROWS; row++)
        put_figure_heading(csv, ledger_row_name(row), "_bytes");
    end_row(csv);
    for (size_t i = 0; i < report->analysis->ledgers.count; i++) {
        const struct ledger *ledger = &report->analysis->ledgers.items[i];
        put_count(csv, ledger->time_ns);
        put_count(csv, ledger->rss_bytes);
        for (size_t row = 0; row < LEDGER_ROWS; row++)
            put_figure(csv, ledger->rows[row]);
        end_row(csv);
    }
}

static void write_size_classes(struct csv *csv, const struct report *report)
{
    fputs("min_bytes,max_bytes,allocations,frees,requested_bytes,usable_bytes,"
          "live_blocks,live_bytes",
          next_cell(csv));
    end_row(csv);
    for (size_t i = 0; i < WIRE_SIZE_CLASSES; i++) {
        const struct size_class *class = &report->analysis->size_classes[i];
        if (!class->allocations && !class->frees && !class->live_blocks)
            continue;
        put_count(csv, class->min_bytes);
        put_limit(csv, class->max_bytes);
        put_count(csv, class->allocations);
        put_count(csv, class->frees);
        put_count(csv, class->requested_bytes);
        put_count(csv, class->usable_bytes);
        put_count(csv, class->live_blocks);
        put_count(csv, class->live_bytes);
        end_row(csv);
    }
}

static void write_lifetimes(struct csv *csv, const struct report *report)
{
    const struct lifetimes *lifetimes = &report->analysis->lifetimes;
    fputs("max_ns,blocks,blocks_error,still_live_blocks,still_live_blocks_error", next_cell(csv));
    end_row(csv);
    for (size_t i = 0; i < WIRE_LIFETIME_BUCKETS && lifetimes->observed; i++) {
        put_limit(csv, lifetimes->buckets[i].max_ns);
        put_figure(csv, lifetimes->buckets[i].blocks);
        put_figure(csv, lifetimes->buckets[i].still_live_blocks);
        end_row(csv);
    }
}

static void write_arenas(struct csv *csv, const struct report *report)
{
    fputs("arena,threads,resident_bytes,resident_bytes_error,live_bytes,"
          "live_bytes_error,peak_live_bytes,peak_live_bytes_error,thread_names",
          next_cell(csv));
    end_row(csv);
    for (size_t i = 0; i < report->analysis->arenas.count; i++) {
        const struct arena *arena = &report->analysis->arenas.items[i];
        put_count(csv, arena->index);
        put_whole(csv, arena->threads.value);
        put_figure(csv, arena->resident_bytes);
        put_figure(csv, arena->live_bytes);
        put_figure(csv, arena->peak_live_bytes);
        put_text(csv, arena->thread_names);
        end_row(csv);
    }
}

const struct csv_table csv_tables[] = {
    {"sites", write_sites},
    {"timeline", write_timeline},
    {"ledger", write_ledger},
    {"size-classes", write_size_classes},
    {"lifetimes", write_lifetimes},
    {"arenas", write_arenas},
    {0},
};

void csv_write(FILE *out, const struct report *report, const struct csv_table *table)
{
    table->write(&(struct csv){.out = out}, report);
}
