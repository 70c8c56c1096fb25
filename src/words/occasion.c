#include "words/occasion.h"

void occasion_append_host(GString *line, const char *host)
{
    if (host && *host)
        g_string_append_printf(line, " on %s", host);
}

void occasion_append_date(GString *line, uint64_t unix_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)(unix_ns / 1000000000));
    g_autofree char *date = g_date_time_format(time, "%F %R %Z");
    g_string_append_printf(line, ", %s", date);
}
