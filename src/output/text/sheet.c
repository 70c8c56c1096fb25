#include "output/text/sheet.h"

struct entry {
    struct paragraph paragraph;
    GPtrArray *lines;
    unsigned section;
    bool is_title, is_shown;
};

struct sheet {
    GArray *entries;  // of struct entry; a section's title is its first
    unsigned section; // the index of the latest title
};

static void clear_entry(void *entry)
{
    g_ptr_array_unref(((struct entry *)entry)->lines);
}

static struct entry *entry_at(const Sheet *sheet, unsigned index)
{
    return &g_array_index(sheet->entries, struct entry, index);
}

Sheet *sheet_new(void)
{
    Sheet *sheet = g_new0(Sheet, 1);
    sheet->entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(sheet->entries, clear_entry);
    sheet_section(sheet, NULL, NULL);
    g_ptr_array_set_size(entry_at(sheet, 0)->lines, 0);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    g_array_unref(sheet->entries);
    g_free(sheet);
}

// On the last line if there is room, else on one of its own.
static void set_aside(GPtrArray *lines, const char *aside)
{
    long room = SHEET_COLUMNS - terminal_width(lines->pdata[lines->len - 1]);
    if (room < terminal_width(aside) + 2) {
        g_ptr_array_add(lines, g_strdup_printf("%*s", SHEET_COLUMNS, aside));
        return;
    }
    g_autofree char *last = g_ptr_array_steal_index(lines, lines->len - 1);
    g_ptr_array_add(lines, g_strdup_printf("%s%*s", last, (int)room, aside));
}

static void add_entry(Sheet *sheet, struct paragraph paragraph, const char *text, bool is_title)
{
    struct entry entry = {paragraph, g_ptr_array_new_with_free_func(g_free), sheet->section,
                          is_title, false};
    if (is_title)
        g_ptr_array_add(entry.lines, g_strdup(""));
    g_autofree char *escaped = terminal_escape(text);
    int indent = paragraph.indent;
    for (const char *line = escaped; *line; indent = paragraph.indent + paragraph.hang) {
        const char *end = terminal_line_end(line, SHEET_COLUMNS - indent);
        end = MIN(end, terminal_last_fitting(line, SHEET_COLUMNS - indent));
        g_ptr_array_add(entry.lines,
                        g_strdup_printf("%*s%.*s", indent, "", (int)(end - line), line));
        line = end + strspn(end, " ");
    }
    if (entry.lines->len && paragraph.aside && *paragraph.aside)
        set_aside(entry.lines, paragraph.aside);
    g_array_append_val(sheet->entries, entry);
}

void sheet_section(Sheet *sheet, const char *title, const char *aside)
{
    sheet->section = sheet->entries->len;
    add_entry(sheet, (struct paragraph){.style = STYLE_HEADING, .aside = aside}, title ? title : "",
              true);
}

void sheet_add(Sheet *sheet, struct paragraph paragraph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_entry(sheet, paragraph, text, false);
}

// Whether one before it in its section, which matters as much, was left out.
static bool follows_gap(const Sheet *sheet, unsigned index)
{
    const struct entry *entry = entry_at(sheet, index);
    for (unsigned i = entry->section + 1; i < index; i++)
        if (!entry_at(sheet, i)->is_shown &&
            entry_at(sheet, i)->paragraph.rank <= entry->paragraph.rank)
            return true;
    return false;
}

static void place(Sheet *sheet, unsigned index, unsigned *rows)
{
    struct entry *entry = entry_at(sheet, index), *title = entry_at(sheet, entry->section);
    unsigned needed = entry->lines->len + (title->is_shown ? 0 : title->lines->len);
    if (needed > *rows || follows_gap(sheet, index))
        return;
    entry->is_shown = title->is_shown = true;
    *rows -= needed;
}

void sheet_print(FILE *out, Sheet *sheet, unsigned rows)
{
    unsigned last_rank = 0;
    for (unsigned i = 0; i < sheet->entries->len; i++)
        last_rank = MAX(last_rank, entry_at(sheet, i)->paragraph.rank);
    for (unsigned rank = 0; rank <= last_rank; rank++)
        for (unsigned i = 0; i < sheet->entries->len; i++)
            if (!entry_at(sheet, i)->is_title && entry_at(sheet, i)->paragraph.rank == rank)
                place(sheet, i, &rows);
    for (unsigned i = 0; i < sheet->entries->len; i++) {
        const struct entry *entry = entry_at(sheet, i);
        for (unsigned j = 0; entry->is_shown && j < entry->lines->len; j++)
            terminal_line(out, entry->paragraph.style, "%s", (char *)entry->lines->pdata[j]);
    }
}
