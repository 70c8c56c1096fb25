#include "output/untraced/first_look.h"

#include "output/text/diagnosis.h"
#include "output/text/terminal.h"
#include "words/units.h"

#include <inttypes.h>

enum { BAR_COLUMNS = 24, LABEL_COLUMNS = 58, MOST_ARENAS = 20 };

static void print_title(FILE *out, const struct first_look *look)
{
    const struct proc_status *status = &look->process->status;
    const struct allocator_in_use *allocator = &look->allocator;
    terminal_print(out, STYLE_HEADING, "%s", status->name);
    terminal_print(out, STYLE_PLAIN, ", pid %d, running %s, %u thread%s, allocator %s",
                   look->process->pid, DURATION(look->process->age_ns), status->threads,
                   PLURAL(status->threads), allocator->name ? allocator->name : "unknown");
    if (allocator->is_built_in)
        terminal_print(out, STYLE_PLAIN, " (built in)");
    else if (look->arenas->len > 0 && !look->arenas_are_heaps)
        terminal_print(out, STYLE_PLAIN, " (%u arena%s)", look->arenas->len,
                       PLURAL(look->arenas->len));
    if (allocator->beside)
        terminal_print(out, STYLE_PLAIN, " and %s (built in)", allocator->beside);
    terminal_line(out, STYLE_PLAIN, ", not traced");
}

static void print_answer(FILE *out, const struct first_look *look)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "RSS is %s (peak %s).", BYTES(look->rss_bytes),
                    BYTES(look->peak_rss_bytes));
    if (look->holds_much_free)
        g_string_append_printf(
            text,
            " At least %s of it, or %s, is memory that the program has freed and "
            "glibc holds. A trace says which setting gets it back.",
            FIGURE(look->least_free_bytes), PERCENT(look->least_free_bytes.value, look->rss_bytes));
    else if (figure_is_observed(look->least_free_bytes))
        g_string_append_printf(text, " Only %s of it was found on glibc's free lists.",
                               FIGURE(look->least_free_bytes));
    else
        g_string_append(text, " How much of it is in use takes a trace to tell.");
    (void)fputc('\n', out);
    terminal_wrapped(out, look->holds_much_free ? STYLE_BAD : STYLE_PLAIN, 0, 0, text->str);
}

static void print_row(FILE *out, const char *label, uint64_t bytes, uint64_t rss_bytes)
{
    const char *gap = BAR(bytes, rss_bytes, BAR_COLUMNS)[0] ? "  " : "";
    terminal_line(out, STYLE_PLAIN, "  %-*s%9s %5s%s%s", LABEL_COLUMNS, label, BYTES(bytes),
                  PERCENT(bytes, rss_bytes), gap, BAR(bytes, rss_bytes, BAR_COLUMNS));
}

static void print_aside(FILE *out, const char *label, uint64_t bytes)
{
    if (bytes > 0)
        terminal_line(out, STYLE_FAINT, "  %-*s%9s", LABEL_COLUMNS, label, BYTES(bytes));
}

static void print_kinds(FILE *out, const struct first_look *look)
{
    terminal_heading(out, "WHERE THE RSS IS");
    for (enum mapping_kind kind = 0; kind < MAPPING_KINDS; kind++) {
        if (look->kind_bytes[kind] > 0)
            print_row(out, mapping_kind_text(kind), look->kind_bytes[kind], look->rss_bytes);
        for (guint i = 0; kind == MAPPING_ANONYMOUS && i < look->largest_anonymous->len; i++) {
            const struct mapping_look *mapping =
                &g_array_index(look->largest_anonymous, struct mapping_look, i);
            g_autofree char *label =
                g_strdup_printf("  in a mapping of %s at 0x%" PRIx64, BYTES(mapping->mapped_bytes),
                                mapping->address);
            print_aside(out, label, mapping->resident_bytes);
        }
    }
    print_aside(out, "of all these, given back lazily (MADV_FREE)", look->lazy_free_bytes);
    print_aside(out, "of all these, in transparent huge pages", look->huge_page_bytes);
    print_aside(out, "besides, swapped out", look->process->status.swap_bytes);
}

static int by_size(gconstpointer a, gconstpointer b)
{
    uint64_t first = (*(const struct arena_look *const *)a)->resident_bytes;
    uint64_t second = (*(const struct arena_look *const *)b)->resident_bytes;
    return (first < second) - (first > second);
}

static void print_arena(FILE *out, const struct first_look *look, const struct arena_look *arena)
{
    g_autofree char *label =
        arena->is_main ? g_strdup("main") : g_strdup_printf("0x%" PRIx64, arena->address);
    terminal_print(out, STYLE_PLAIN, "  %-16s%10s%10s", label, BYTES(arena->mapped_bytes),
                   BYTES(arena->resident_bytes));
    if (!look->why_no_free_lists)
        terminal_print(out, STYLE_PLAIN, "%16s%7u%9s", FIGURE(arena->least_free_bytes),
                       arena->heaps, COUNT(arena->threads.value));
    (void)fputc('\n', out);
}

static void print_arenas(FILE *out, const struct first_look *look)
{
    g_autoptr(GPtrArray) arenas = g_ptr_array_new();
    for (guint i = 0; i < look->arenas->len; i++)
        g_ptr_array_add(arenas, &g_array_index(look->arenas, struct arena_look, i));
    g_ptr_array_sort(arenas, by_size);
    terminal_heading(out, "%-18s%10s%10s%s",
                     look->arenas_are_heaps ? "GLIBC'S HEAPS" : "GLIBC'S ARENAS", "mapped",
                     "resident", look->why_no_free_lists ? "" : "  free, at least  heaps  threads");
    for (guint i = 0; i < MIN(arenas->len, MOST_ARENAS); i++)
        print_arena(out, look, arenas->pdata[i]);
    if (arenas->len > MOST_ARENAS)
        terminal_line(out, STYLE_FAINT, "  and %u smaller ones, which --json lists",
                      arenas->len - MOST_ARENAS);
}

static void print_blind_spots(FILE *out, const struct first_look *look)
{
    terminal_heading(out, "NOT OBSERVED without a trace");
    terminal_line(
        out, STYLE_PLAIN,
        "  bytes in use, who allocated them, whether they grow, and the allocator's kernel calls");
    if (look->why_no_free_lists)
        terminal_line(out, STYLE_PLAIN, "  glibc's free memory: %s", look->why_no_free_lists);
    else if (figure_is_observed(look->least_free_bytes))
        terminal_line(out, STYLE_PLAIN,
                      "  free memory in glibc's thread caches and fast bins, and on lists that "
                      "changed while read");
    else
        terminal_line(out, STYLE_PLAIN,
                      "  which anonymous memory is the allocator's, and how much of that is free");
    terminal_line(out, STYLE_PLAIN,
                  "  which mappings are stacks: those were told by their guard pages");
}

void first_look_text(FILE *out, const struct first_look *look, const struct diagnosis *next_start)
{
    print_title(out, look);
    print_answer(out, look);
    print_kinds(out, look);
    if (look->arenas->len > 0)
        print_arenas(out, look);
    print_blind_spots(out, look);
    diagnosis_text_steps(out, next_start);
}
