#include "output/html/abridge.h"

#include "analysis/site_measure.h"

#include <string.h>

// A collector adds records for as long as it runs; a chart has only so many pixels.
enum { MAX_TICKS = 2000, MAX_LEDGERS = 600, MAX_POINTS = 4096 };
enum { MAX_CALLERS = 40, MAX_THREAD_NAMES = 64, MAX_STRING_BYTES = 400, STACKS_BYTES = 1200000 };

static json_object *member(json_object *object, const char *name)
{
    return json_object_object_get(object, name);
}

static size_t length_of(json_object *list)
{
    return list ? json_object_array_length(list) : 0;
}

static void copy_member(json_object *to, json_object *from, const char *name)
{
    json_object_object_add(to, name, json_object_get(member(from, name)));
}

static void keep_first(json_object *list, size_t most)
{
    if (length_of(list) > most)
        json_object_array_del_idx(list, most, length_of(list) - most);
}

// Of each stretch of a series, keeps the entry with the highest RSS, or else the first. The
// stretches are of odd length, or calls of two kinds that take turns would show as one.
static void thin(json_object *parent, const char *name, size_t most, GHashTable *wanted_times)
{
    json_object *list = json_object_get(member(parent, name));
    size_t count = length_of(list), stride = (count / most + 1) | 1;
    json_object *kept = list ? json_put_array(parent, name) : NULL;
    for (size_t first = 0; first < count; first += stride) {
        size_t end = MIN(first + stride, count);
        json_object *best = json_object_array_get_idx(list, first);
        for (size_t i = first; i < end; i++) {
            json_object *entry = json_object_array_get_idx(list, i);
            if (json_object_get_uint64(member(entry, "rss_bytes")) >
                json_object_get_uint64(member(best, "rss_bytes")))
                best = entry;
        }
        for (size_t i = first; i < end; i++) {
            json_object *entry = json_object_array_get_idx(list, i);
            const char *time = json_object_get_string(member(entry, "time_ns"));
            if (entry == best || g_hash_table_contains(wanted_times, time))
                json_object_array_add(kept, json_object_get(entry));
        }
    }
    json_object_put(list);
}

// The moments that the page can show a ledger of stay in every series.
static void thin_series(json_object *root)
{
    json_object *rss = member(root, "rss"), *findings = member(root, "findings");
    json_object *moments[] = {member(rss, "ledger_details"),
                              member(rss, "ledger_before_teardown_details"),
                              length_of(findings) ? json_object_array_get_idx(findings, 0) : NULL};
    g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++)
        if (member(moments[i], "time_ns"))
            g_hash_table_add(times, (char *)json_object_get_string(member(moments[i], "time_ns")));
    thin(root, "timeline", MAX_TICKS, times);
    thin(rss, "ledger_over_time", MAX_LEDGERS, times);
    thin(member(root, "kernel"), "series", MAX_POINTS, times);
}

// Values that stand once in a list, and elsewhere as their index in it.
struct shared {
    json_object *values;
    GHashTable *indices; // by a value's JSON
    size_t bytes;        // of the values, and of the sites that use them
};

static const char *text_of(json_object *value)
{
    return json_object_to_json_string_ext(value,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

// Takes the value.
static size_t share(struct shared *shared, json_object *value)
{
    const char *text = text_of(value);
    void *index;
    if (g_hash_table_lookup_extended(shared->indices, text, NULL, &index)) {
        json_object_put(value);
    } else {
        for (const char *c = text; *c; c++)
            shared->bytes += *c == '<' ? strlen("\\u003c") : 1;
        index = GSIZE_TO_POINTER(length_of(shared->values));
        g_hash_table_insert(shared->indices, g_strdup(text), index);
        json_object_array_add(shared->values, value);
    }
    return GPOINTER_TO_SIZE(index);
}

static json_object *shortened(json_object *value)
{
    if (json_object_get_string_len(value) <= MAX_STRING_BYTES)
        return json_object_get(value);
    const char *text = json_object_get_string(value);
    const char *end = g_utf8_find_prev_char(text, text + MAX_STRING_BYTES + 1);
    g_autofree char *cut = g_strdup_printf("%.*s...", (int)(end - text), text);
    return json_object_new_string(cut);
}

static size_t share_frame(struct shared *shared, json_object *frame)
{
    static const char *const FIELDS[] = {"label", "function", "file", "module", "line"};
    json_object *brief = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        json_put_count(brief, FIELDS[i], share(shared, shortened(member(frame, FIELDS[i]))));
    return share(shared, brief);
}

static struct figure figure_of(json_object *site, size_t measure)
{
    const char *name = site_measures[measure].field;
    g_autofree char *error_name = g_strconcat(name, "_error", NULL);
    return member(site, name) ? (struct figure){json_object_get_double(member(site, name)),
                                                json_object_get_double(member(site, error_name))}
                              : NOT_OBSERVED;
}

static void put_site(json_object *brief, json_object *site, struct shared *shared)
{
    for (size_t m = 0; m < SITE_MEASURES; m++)
        json_put_figure(brief, site_measures[m].field, figure_of(site, m));
    copy_member(brief, site, "cut_short");
    json_object *frames = member(site, "frames"), *indices = json_put_array(brief, "frames");
    for (size_t i = 0; i < length_of(frames); i++)
        json_put_count(indices, NULL, share_frame(shared, json_object_array_get_idx(frames, i)));
    shared->bytes += strlen(text_of(brief));
}

struct ranked_site {
    json_object *site;
    double share; // the largest that it has, by any measure
};

static int by_share(const void *left, const void *right)
{
    const struct ranked_site *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

static GArray *rank(json_object *sites)
{
    GArray *ranked = g_array_new(false, true, sizeof(struct ranked_site));
    g_array_set_size(ranked, length_of(sites));
    for (size_t m = 0; m < SITE_MEASURES; m++) {
        double total = 1;
        for (size_t i = 0; i < ranked->len; i++)
            total += figure_or_zero(figure_of(json_object_array_get_idx(sites, i), m));
        for (size_t i = 0; i < ranked->len; i++) {
            struct ranked_site *entry = &g_array_index(ranked, struct ranked_site, i);
            entry->site = json_object_array_get_idx(sites, i);
            entry->share = fmax(entry->share, figure_or_zero(figure_of(entry->site, m)) / total);
        }
    }
    g_array_sort(ranked, by_share);
    return ranked;
}

static void sum_sites(json_object *sum, const GArray *ranked, size_t first)
{
    json_put_count(sum, "count", ranked->len - first);
    for (size_t m = 0; m < SITE_MEASURES; m++) {
        struct figure bytes = figure_exact(0);
        for (size_t i = first; i < ranked->len; i++)
            bytes =
                figure_sum(bytes, figure_of(g_array_index(ranked, struct ranked_site, i).site, m));
        json_put_figure(sum, site_measures[m].field, bytes);
    }
}

static void abridge_sites(json_object *root)
{
    json_object *sites = json_object_get(member(root, "sites"));
    json_object *kept = json_put_array(root, "sites");
    g_autoptr(GArray) ranked = rank(sites);
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct shared shared = {json_put_array(root, "shared"), indices, 0};
    size_t i = 0;
    for (; i < ranked->len && shared.bytes <= STACKS_BYTES; i++)
        put_site(json_put_object(kept, NULL), g_array_index(ranked, struct ranked_site, i).site,
                 &shared);
    sum_sites(json_put_object(root, "smaller_sites"), ranked, i);
    json_object_put(sites);
}

void abridge_report(json_object *root)
{
    thin_series(root);
    keep_first(member(root, "callers"), MAX_CALLERS);
    keep_first(member(member(root, "process"), "thread_names"), MAX_THREAD_NAMES);
    abridge_sites(root);
}
