#include "allocators/cure.h"

#include "allocators/allocator.h"
#include "allocators/settings.h"
#include "words/units.h"

static char *fill_in(const char *text, const struct cure_facts *facts)
{
    uint64_t room_bytes = 64 << 20;
    while (room_bytes < facts->peak_rss_bytes && room_bytes < UINT64_MAX / 2)
        room_bytes *= 2;
    g_autofree char *digits = g_strdup_printf("%" G_GUINT64_FORMAT, room_bytes);
    g_autofree char *threads = g_strdup_printf("%u", facts->threads);
    g_autofree char *pid = g_strdup_printf("%d", facts->trimmable_pid);
    GString *filled = g_string_new(text);
    g_string_replace(filled, "{room_bytes}", digits, 0);
    g_string_replace(filled, "{room}", BYTES(room_bytes), 0);
    g_string_replace(filled, "{threads}", threads, 0);
    g_string_replace(filled, "{pid}", pid, 0);
    g_string_replace(filled, "{allocator}", facts->name, 0);
    return g_string_free(filled, false);
}

static bool holds(const struct cure_row *row, const struct cure_facts *facts)
{
    return facts->version >= row->since && (!row->before || facts->version < row->before) &&
           (!row->applies || row->applies(facts));
}

static char *word_setting(const struct cure_row *row, const struct cure_facts *facts)
{
    if (row->switches_to)
        return g_strconcat("LD_PRELOAD=", wire_allocator_info(row->switches_to->id)->libraries[0],
                           row->setting ? " " : NULL, row->setting, NULL);
    g_autofree char *setting = fill_in(row->setting, facts);
    return row->kind == CURE_ENVIRONMENT ? settings_change(facts->settings, setting)
                                         : g_steal_pointer(&setting);
}

static char *word_note(const struct cure_row *row, const struct cure_facts *facts)
{
    g_autofree char *note = fill_in(row->note, facts);
    if (!row->switches_to || row->kind == CURE_AVOID)
        return g_steal_pointer(&note);
    return g_strdup_printf("%s From the package %s.", note,
                           wire_allocator_info(row->switches_to->id)->package);
}

bool cure_from_row(const struct cure_row *row, const struct cure_facts *facts, struct cure *cure)
{
    char *setting = holds(row, facts) ? word_setting(row, facts) : NULL;
    if (setting)
        *cure = (struct cure){row->kind, setting, NOT_OBSERVED, word_note(row, facts), .row = row};
    return setting != NULL;
}

static void clear_cure(void *element)
{
    struct cure *cure = element;
    g_free(cure->setting);
    g_free(cure->note);
}

GArray *cures_new(void)
{
    GArray *cures = g_array_new(false, false, sizeof(struct cure));
    g_array_set_clear_func(cures, clear_cure);
    return cures;
}

enum cure_risk cure_risk(const struct cure *cure)
{
    return !cure->row               ? RISK_PROGRAM_CHANGE
           : cure->row->switches_to ? RISK_OTHER_ALLOCATOR
                                    : cure->row->risk;
}

const char *cure_risk_name(enum cure_risk risk)
{
#define X(id, name) name,
    static const char *const names[] = {CURE_RISK_TABLE(X)};
#undef X
    return names[risk];
}

const char *cure_cost_in_words(const struct cure *cure)
{
    static const char *const costs[] = {
        [RISK_NONE] = NULL,
        [RISK_SLOWER] = "can be slower",
        [RISK_OTHER_ALLOCATOR] = NULL, // which its setting shows
        [RISK_FILLS_AGAIN] = "no restart; it fills up again",
        [RISK_SERIALISES] = "threads then wait for a shared lock",
        [RISK_PROGRAM_CHANGE] = NULL,
    };
    return costs[cure_risk(cure)];
}

// An allocator that has nothing for an ailment gets the advice for an unknown one.
static const struct cure_row *table_for(const struct allocator *allocator, enum ailment ailment)
{
    for (const struct cure_row *row = allocator->cures; row && row->note; row++)
        if (row->addresses & ailment)
            return allocator->cures;
    return unknown_allocator.cures;
}

void cures_add_for(GArray *cures, const struct allocator *allocator, enum ailment ailment,
                   const struct cure_facts *facts)
{
    bool last_is_in_force = false;
    for (const struct cure_row *row = table_for(allocator, ailment); row->note; row++) {
        struct cure cure;
        bool is_due = (row->addresses & ailment) && (!row->is_next_step || last_is_in_force);
        bool is_new = is_due && cure_from_row(row, facts, &cure);
        if (is_new)
            g_array_append_val(cures, cure);
        last_is_in_force = is_due && !is_new && holds(row, facts);
    }
}
