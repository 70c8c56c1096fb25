#include "analysis/window.h"

#include "words/duration.h"

#include <math.h>
#include <string.h>

#define WINDOW_ERROR g_quark_from_static_string("window")

// "2024-03-01 14:05[:30]", in local time unless it names a zone. NAN if it is no such time.
static double parse_date_ns(const struct model *model, const char *text)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *with_seconds = g_strconcat(text, ":00", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, zone);
    if (!time)
        time = g_date_time_new_from_iso8601(with_seconds, zone);
    if (!time)
        return NAN;
    return (double)g_date_time_to_unix(time) * 1e9 + g_date_time_get_microsecond(time) * 1e3 -
           (double)model->process.start_realtime_ns;
}

// "14:05" is on the day that the trace ends, or the day before if the trace ended earlier than
// that.
static double parse_time_of_day_ns(const struct model *model, const char *text)
{
    uint64_t end_ns = model->process.start_realtime_ns + model->duration_ns;
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_local((gint64)(end_ns / 1000000000));
    g_autofree char *day = end ? g_date_time_format(end, "%F") : g_strdup("");
    g_autofree char *date = g_strconcat(day, strcspn(text, ":") == 1 ? " 0" : " ", text, NULL);
    double ns = parse_date_ns(model, date);
    return ns > (double)model->duration_ns && ns >= 86400e9 ? ns - 86400e9 : ns;
}

// The first mark with this label at or after `after_ns`, else the last one before.
static double find_mark_ns(const struct model *model, const char *label, double after_ns)
{
    double ns = NAN;
    for (size_t i = 0; i < model->marks.count && !(ns >= after_ns); i++)
        if (strcmp(model->marks.items[i].label, label) == 0)
            ns = (double)model->marks.items[i].time_ns;
    return ns;
}

static double parse_time_ns(const struct model *model, const char *text, double after_ns)
{
    double ns = find_mark_ns(model, text, after_ns);
    if (!isnan(ns))
        return ns;
    if (text[0] == '-')
        return (double)model->duration_ns - duration_parse_ns(text + 1);
    if (!strchr(text, ':'))
        return duration_parse_ns(text);
    return strcspn(text, ":") <= 2 ? parse_time_of_day_ns(model, text) : parse_date_ns(model, text);
}

static bool refuse_time(const struct model *model, const char *text, GError **error)
{
    enum { MARKS_NAMED = 8 };
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (size_t i = 0; i < model->marks.count && labels->len < MARKS_NAMED; i++)
        if (!g_ptr_array_find_with_equal_func(labels, model->marks.items[i].label, g_str_equal,
                                              NULL))
            g_ptr_array_add(labels, model->marks.items[i].label);
    g_ptr_array_add(labels, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)labels->pdata);
    g_set_error(error, WINDOW_ERROR, 0,
                "'%s' is neither a time, such as 90s, 1m30s, -5m or 14:05, nor a mark (%s%s)", text,
                model->marks.count ? "the marks include " : "the trace has none", list);
    return false;
}

bool window_parse(const struct model *model, const char *from, const char *to,
                  struct window *window, GError **error)
{
    double end_ns = fmin((double)model->duration_ns, 0x1p63);
    double from_ns = from ? parse_time_ns(model, from, 0) : 0;
    if (isnan(from_ns))
        return refuse_time(model, from, error);
    double to_ns = to ? parse_time_ns(model, to, from_ns + 1) : INFINITY;
    if (isnan(to_ns))
        return refuse_time(model, to, error);
    if (from_ns > end_ns || to_ns < 0) {
        g_set_error(error, WINDOW_ERROR, 0, "'%s' is %s the trace, which covers %.3f s",
                    to_ns < 0 ? to : from, to_ns < 0 ? "before the start of" : "past the end of",
                    end_ns / 1e9);
        return false;
    }
    if (from_ns >= to_ns) {
        g_set_error(error, WINDOW_ERROR, 0, "the window from %.3f s to %.3f s is empty",
                    from_ns / 1e9, to_ns / 1e9);
        return false;
    }
    *window = (struct window){
        .from_ns = (uint64_t)fmax(from_ns, 0),
        .to_ns = (uint64_t)fmin(to_ns, end_ns),
        .narrowed = from_ns > 0 || to_ns < end_ns,
    };
    return true;
}
